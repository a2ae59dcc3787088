"""The script that a worker starts as, in any environment with Python 3.10 or later."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
    # memtrial itself becomes importable, without the packages that are installed beside it.
    spec = importlib.util.spec_from_file_location("memtrial", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["memtrial"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["memtrial"])
    host = importlib.import_module("memtrial.workers.host")
    sys.path.insert(0, sys.argv[1])  # only now, since a file of the study may have the name of a standard module
    host.serve()
