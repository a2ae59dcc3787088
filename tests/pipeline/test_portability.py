"""What must not depend on the machine or the clock."""

import gzip
import os
import sys
import tempfile
from pathlib import Path

import pytest
from support import MEMTRIAL, ROOT, metrics, shell

# Python imports this at start, so it reaches an agent's process too.
WITHOUT_POSIX = """
import os, signal, sys
import psutil  # which chooses its imports by sys.platform
for name in "SIGKILL SIGQUIT SIGHUP SIGALRM SIGPIPE SIGUSR1 SIGUSR2 SIGSTOP alarm setitimer pthread_sigmask".split():
    delattr(signal, name)
for name in "fork killpg getpgid setsid setpgid geteuid nice".split():
    delattr(os, name)
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
"""
IMPORT_ALL = """
import importlib, pkgutil, signal, memtrial
assert not hasattr(signal, "SIGKILL")
for module in pkgutil.walk_packages(memtrial.__path__, "memtrial."):
    # Programs run when imported, and the MCP SDK chooses its imports by sys.platform.
    if not module.name.endswith(("__main__", "_server", "agents.connection", "agents.server_tools")):
        importlib.import_module(module.name)
"""


def test_the_core_imports_and_runs_without_the_names_that_windows_lacks(paid, provider):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(WITHOUT_POSIX)
    os.environ["PYTHONPATH"] = os.pathsep.join([str(Path("site").absolute()), str(ROOT / "examples")])
    # Without fcntl its locks are of another kind, so it and the other tests would clear each other's scratch folders.
    os.environ["TMPDIR"] = tempfile.mkdtemp(dir=Path.cwd())
    shell(sys.executable, "-c", IMPORT_ALL).ok()
    agent = ["system=custom", "system._target_=keyword_agent.KeywordAgent", "system.method=retrieve"]
    assert "Traceback" not in shell(*MEMTRIAL, "run", *paid, *agent, "out=a").ok().err
    assert (metrics("a")["complete"], len(provider.calls)) == (True, 28)


@pytest.mark.parametrize("content", [gzip.compress(b"text")])
def test_a_tests_id_holds_no_bytes(request, content):
    assert request.node.callspec.id == "content"
