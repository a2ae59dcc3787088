import shlex
import shutil
import sysconfig
from argparse import Namespace

from memtrial.console import printable, say, warn
from memtrial.errors import DONE
from memtrial.stages.init import init


def main(options: Namespace) -> int:
    written, kept = init(options.folder)
    print(printable("\n".join(str(options.folder / name) for name in written)))
    if kept:
        say(f"Kept your own {', '.join(map(str, kept))}.")
    if not (shutil.which("dvc") and shutil.which("memtrial")):
        warn(f"the pipeline calls dvc and memtrial by name. Add {sysconfig.get_path('scripts')} to PATH.")
    enter = "" if options.folder.samefile(".") else f"    cd {shlex.quote(str(options.folder))}\n"
    say(
        f"\nThe study is ready, and runs offline:\n\n{enter}    dvc repro\n\n"
        "Then open results/report.html. Name your own questions in conf/dataset/my_data.yaml,\n"
        "and your own agent in conf/system/mine.yaml."
    )
    return DONE
