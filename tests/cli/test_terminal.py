"""What follows a result in the terminal."""

from pathlib import Path

from support import needs_mirror

from memtrial.tables import terminal
from memtrial.tables.table import Explanation, Table


def test_doubts_are_joined_where_they_would_outnumber_the_rows(capsys):
    notes = [Explanation("How to read it."), "One doubt.", "Another doubt."]
    for rows, last in ((1, ["One doubt. Another doubt."]), (2, ["One doubt.", "Another doubt."])):
        terminal.show(Table("t", "Caption.", ["Run", "Score"], [["a", "1"]] * rows, notes))
        assert capsys.readouterr().out.strip().split("\n\n")[-1].splitlines() == last


def test_a_run_ends_on_its_doubts_and_the_written_table_explains(memtrial):
    shown = memtrial("run", "system=oracle", "dataset.conversations=1", "out=run").ok().out
    (note,) = shown.strip().split("\n\n")[-1].splitlines()
    assert all(doubt in note for doubt in ("one episode", "as no real system is", "Synthetic data"))
    assert "clustered" not in shown
    memtrial("tables", "run", "--out", "tables").ok()
    assert "clustered by episode" in Path("tables/overall.md").read_text("utf-8")


@needs_mirror
def test_the_published_study_ends_on_its_table(memtrial, mirror):
    shown = memtrial("reproduce", "locomo-full-context", "--out", "study").ok().out
    assert "Published hashes that match: 4." in shown
    assert "92.62" in shown.strip().splitlines()[-1]
