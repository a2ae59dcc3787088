import os
import sys
import tempfile

from support import shell

from memtrial.io.files import scratch_folder

KILLED = """
import os
from memtrial.io.files import scratch_folder
with scratch_folder() as folder:
    (folder / "log.txt").write_text("private")
    os.kill(os.getpid(), 9)
"""


def test_the_scratch_folder_of_a_killed_command_is_removed_and_that_of_a_live_one_is_not(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with scratch_folder() as live:
        assert shell(sys.executable, "-c", KILLED, env=os.environ | {"TMPDIR": str(temporary)}).status == -9
        assert len(list(temporary.glob("*/log.txt"))) == 1
        with scratch_folder():
            assert (list(temporary.glob("*/log.txt")), live.is_dir()) == ([], True)
    assert list(temporary.iterdir()) == []
