"""Each walk of the manual prints what its page shows.

A `console` block has commands after `$ `, and their output, in which `…` stands for any text. A block with a title
is a file that the reader writes. With UPDATE_DOCS=1, as `make docs` sets it, new output is written to the page.
"""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from support import KEY, MIRROR, ROOT, needs_mirror
from tool_model import play

DOWNLOADS = ("rebuild", "checking-a-claim")
WALKS = [
    pytest.param(page, id=page.stem, marks=[needs_mirror] if page.stem in DOWNLOADS else [])
    for page in sorted(ROOT.glob("docs/**/*.md"))
    if "```console" in page.read_text("utf-8")
]
BLOCK = re.compile(r'^```(?:console|\w+ title="(?P<file>[^"]+)")\n(?P<text>.*?)^```', re.S | re.M)
STEP = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.M)
END = "--- exit status "


def script_and_steps(text):
    """Turn a page into one shell script, so that `cd` and `export` carry over."""
    lines, steps = ["exec 2>&1"], []
    for block in BLOCK.finditer(text):
        if block["file"]:
            lines.append(
                f"mkdir -p $(dirname {block['file']}); printf %s {shlex.quote(block['text'])} >{block['file']}"
            )
            continue
        for step in STEP.finditer(text, *block.span("text")):
            lines += [step["command"], f"echo {END}$?"]
            steps.append(step)
    return "\n".join(lines), steps


def trimmed(output):
    return "".join(f"{line.rstrip()}\n" for line in output.strip("\n").splitlines())


def matches(shown, printed):
    pattern = re.escape(trimmed(shown)).replace("…\\\n", "…")
    return re.fullmatch(pattern.replace("…", ".*?"), printed, re.S)


@pytest.mark.parametrize("page", WALKS)
def test_a_walk_prints_what_its_page_shows(page, provider):
    text = page.read_text("utf-8")
    script, steps = script_and_steps(text)
    provider.script = play
    shutil.copytree(ROOT / "examples", "examples")
    settings = {
        "OPENAI_BASE_URL": provider.url,
        "OPENAI_API_KEY": KEY,
        "MEMTRIAL_MIRROR": str(MIRROR),
        "COLUMNS": "120",
    }
    for role in ("AUTHOR", "COMMITTER"):
        settings |= {f"GIT_{role}_NAME": "Reader", f"GIT_{role}_EMAIL": "reader@example.com"}
    shell = subprocess.run(["bash", "-c", script], env=os.environ | settings, stdout=subprocess.PIPE, text=True)

    results = re.findall(rf"(.*?){END}(\d+)\n", shell.stdout, re.S)
    changed = []
    for step, (output, status) in zip(steps, results, strict=True):
        assert status in ("0", "1") or "error:" in step["output"], f"$ {step['command']}\n{output}"
        if not matches(step["output"], trimmed(output)):
            changed.append((step, trimmed(output)))
    if os.environ.get("UPDATE_DOCS"):
        # What a page leaves out stays out: it may be a time, a stand-in's score, or a dataset's text.
        for step, output in reversed([each for each in changed if "…" not in each[0]["output"]]):
            text = text[: step.start("output")] + output + text[step.end("output") :]
            changed.remove((step, output))
        page.write_text(text, "utf-8")
    assert not changed, "\n".join(f"$ {step['command']}\n{output}" for step, output in changed)
