import csv
import io
import json
import zipfile
from datetime import datetime, time
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import metrics, read_lines

from memtrial import chunk_text
from memtrial.config.compose import Composer
from memtrial.io import table_rows
from memtrial.io.json_rows import json_rows
from memtrial.io.xlsx_cells import format_cell

NOTES = 'Zoë\'s badge is 007.\nHer region is NA; she said "use 1.10", twice.'
HEADER = ["context", "question", "answer"]
ROWS = [[NOTES, "Which badge?", "007"], ["Tea, at five.", "When is tea?", "five"], [NOTES, "Which region?", "NA"]]
ROWS.append([NOTES, "Use what?", "1.10"])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_workbook(rows, formats=()):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    for cell, (value, layout) in dict(formats).items():
        sheet[cell], sheet[cell].number_format = value, layout
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_parquet(records):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file := io.BytesIO())
    return file.getvalue()


def episodes(content, name="own.csv", *overrides):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(Composer().run(["dataset=file", f"dataset.path={name}", *overrides]).dataset.read())


CLEAN = as_csv([HEADER, *ROWS])
SAVED = {
    "bom-crlf.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "unicode.txt": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "western.csv": CLEAN.encode("cp1252"),
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "titled.csv": as_csv(
        [
            ["[Draft] Questions; v2"],
            [],
            [" Context", "QUESTION ", "Answer", "", ""],
            ROWS[0],
            ["", "", ""],
            *ROWS[1:],
            [],
        ]
    ),
    "list.json": json.dumps(RECORDS, indent=1).replace('"1.10"', "1.10").encode("utf-8-sig"),
    "wrapped.json": json.dumps({"data": RECORDS}),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "table.parquet": as_parquet(RECORDS),
    "book.xlsx": as_workbook([["Title"], [], HEADER, *ROWS], {"C4": (7, "000"), "C7": (1.1, "0.00")}),
}


def test_rows_with_one_context_are_one_episode_and_cells_stay_as_typed():
    first, second = episodes(CLEAN)
    assert first.history.text == NOTES
    assert [(q.id, q.golds) for q in first.questions] == [("q1", ("007",)), ("q3", ("NA",)), ("q4", ("1.10",))]
    assert [question.id for question in second.questions] == ["q2"]


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(name):
    assert episodes(SAVED[name], name) == episodes(CLEAN)


def test_a_workbook_cell_reads_as_it_is_shown():
    cells = [
        (0.25, "0%"),
        (1234.5, "#,##0.00"),
        (42, "General"),
        (True, "General"),
        (datetime(2023, 5, 8), "yyyy-mm-dd"),
    ]
    book = as_workbook([HEADER, *[["c", "q", ""]] * 5], {f"C{n}": cell for n, cell in enumerate(cells, 2)})
    golds = [question.golds[0] for question in episodes(book, "a.xlsx")[0].questions]
    assert golds == ["25%", "1,234.50", "42", "TRUE", "2023-05-08"]


@pytest.mark.parametrize(
    ("value", "layout", "text"),
    [
        (1.1, "0.00_ ", "1.10"),
        (7, "000;-000", "007"),
        (-5.5, '"$"#,##0.00', "-$5.50"),
        (-5.5, "0.0;[Red]\\(0.0\\)", "(5.5)"),
        (1200, "#,##0\\ [$€-407]", "1,200 €"),
        (2.5, "0", "3"),
        (2.5, "0.0#", "2.5"),
        (1234.5, "0.00E+00", "1.23E+03"),
        (datetime(2023, 5, 8), "d mmmm yyyy", "8 May 2023"),
        (datetime(2023, 5, 8, 14, 5), "[$-409]dd/mm/yy h:mm AM/PM;@", "08/05/23 2:05 PM"),
        (datetime(2023, 5, 8), "mm-dd-yy", "2023-05-08"),
        (time(9, 30), "h:mm", "9:30"),
    ],
)
def test_number_formats(value, layout, text):
    assert format_cell(value, layout) == text


def test_a_tsv_file_need_not_quote_its_cells():
    (found,) = episodes('context\tquestion\tanswer\nc\tq\t"Dune" by Herbert', "a.tsv")
    assert found.questions[0].golds == ('"Dune" by Herbert',)


def test_optional_and_mapped_columns():
    rows = [
        ["Nr", "Text", "Frage", "answers", "episode", "category", "date"],
        ["01", "c", "When?", '["May", "5"]', "a", "time", "2023-05-08"],
        ["02", "", "Who?", "[sic]", "a", "", ""],
        ["03", "c", "What?", "[1]", "b", "", ""],
    ]
    mapping = [f"dataset.columns.{ours}" for ours in ("id=nr", "context=Text", "question=Frage")]
    a, b = episodes(as_csv(rows), "own.csv", *mapping)
    assert [(q.id, q.golds, q.category) for q in (*a.questions, *b.questions)] == [
        ("01", ("May", "5"), "time"),
        ("02", ("[sic]",), "uncategorized"),
        ("03", ("[1]",), "uncategorized"),
    ]
    assert a.questions[0].asked == "When?\nCurrent date: 2023-05-08"
    assert (a.id, b.id, a.cluster) == ("a", "b", b.cluster)


def test_a_context_of_chat_messages_in_json_or_in_a_cell():
    chat = [
        {"role": "user", "content": "I ran.", "date": "2023-05-08"},
        {"Role": "assistant", "content": [{"type": "text", "text": "Good."}], "date": "2023-05-08"},
    ]
    (found,) = episodes(json.dumps({"context": chat, "question": "q", "answer": ["a", 2]}), "own.json")
    assert found.history.text == "=== Session 1 (2023-05-08) ===\nuser: I ran.\nassistant: Good."
    assert (found.history.turns[0].time, found.questions[0].golds) == (datetime(2023, 5, 8), ("a", "2"))
    assert episodes(as_csv([HEADER, [json.dumps(chat), "q", '["a", "2"]']])) == [found]


@pytest.mark.parametrize(
    ("name", "content", "phrases"),
    [
        ("a.csv", "Title\ncontext;question;gold\nc;q;a", ["row 2", "`answer`", "'gold'", "dataset.columns.answer"]),
        ("a.csv", "", ["is empty"]),
        ("a.csv", "context,question,answer\n", ["no question"]),
        ("a.csv", "context,question,answer\n\nc,q, ", ["row 3", "answer is empty"]),
        ("a.csv", "context,question,answer\nc,,a", ["row 2", "question is empty"]),
        ("a.csv", "context,question,answer\n,q,a", ["row 2", "context is empty"]),
        ("a.csv", "id,context,question,answer\n1,c,q,a\n1,c,r,b", ["row 3", "'1'", "row 2"]),
        ("a.csv", "episode,context,question,answer\n1,c,q,a\n1,d,r,b", ["row 3", "another context in row 2"]),
        ("a.csv", "context,question,answer\nc,q,1,000", ["row 2", "more cells"]),
        ("a.csv", 'context,question,answer\nc,q,a\nc,"q,a\nc,q,a', ["row 3", "quotation mark"]),
        ("a.csv", "context,question,answer,Answer\nc,q,a,b", ["row 1", "2 columns"]),
        ("a.json", json.dumps([RECORDS[0], {"context": "c", "question": "q"}]), ["row 2", "`answer`"]),
        ("a.json", json.dumps([RECORDS[0] | {"answer": []}]), ["row 1", "answer is empty"]),
        ("a.json", json.dumps([RECORDS[0] | {"answer": {"a": 1}}]), ["row 1", "should be text"]),
        ("a.json", json.dumps([RECORDS[0] | {"context": [{"role": "user"}]}]), ["row 1", "context.0.content"]),
        ("a.json", "[" * 1_000_000, ["64 deep"]),
        ("a.xlsx", b"PK\3\4rubbish", ["damaged"]),
        ("a.xls", b"\xd0\xcf\x11\xe0", ["Save it as xlsx"]),
        ("a.parquet", b"PAR1rubbish", ["damaged"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_names_the_row_and_the_fix(memtrial, name, content, phrases):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    memtrial("run", "dataset=file", f"dataset.path={name}").refused(name, *phrases)


def test_a_file_past_the_size_limit_is_refused_unread(memtrial, monkeypatch):
    with Path("big.csv").open("wb") as file:
        file.truncate(table_rows.LARGEST_FILE + 1)
    monkeypatch.setattr("chardet.detect", lambda *_, **__: pytest.fail("it was read"))
    memtrial("run", "dataset=file", "dataset.path=big.csv").refused("2 GiB")
    monkeypatch.setattr(table_rows, "LARGEST_FILE", 100_000)
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("sheet.xml", " " * 1_000_000)
    memtrial("run", "dataset=file", "dataset.path=bomb.xlsx").refused("unpacks to more")


def test_a_run_on_a_file_with_a_long_cell(memtrial):
    Path("a.csv").write_text(as_csv([HEADER, ["Filler line.\n" * 20_000 + "The code is 007.", "Which code?", "007"]]))
    memtrial("run", "dataset=file", "dataset.path=a.csv", "system=bm25", "out=a").ok()
    assert metrics("a")["score"] == 1
    assert read_lines("a/answers.jsonl")[0]["context_tokens"] < 600
    memtrial("run", "dataset=file", "dataset.path=a.csv", "system=oracle").refused("needs evidence")
    memtrial("run", "dataset=file").refused("dataset.path")


@given(st.lists(st.sampled_from([" ", "\n", ""]), max_size=200), st.integers(1, 20), st.integers(0, 19))
def test_chunks_fit_and_lose_nothing(gaps, size, overlap):
    text, overlap = "".join(chr(0x4E00 + n) + gap for n, gap in enumerate(gaps)), overlap % size
    chunks = chunk_text(text, size, overlap)
    assert all(0 < len(chunk) <= 4 * size and chunk in text for chunk in chunks)
    assert set("".join(chunks)) == set(text)
    assert overlap or "".join(chunks) == text


def test_chunks_overlap_as_asked():
    assert chunk_text("abcdefghijklmnop", 2, 1) == ["abcdefgh", "efghijkl", "ijklmnop"]


@pytest.mark.parametrize("before_a_block_ends", range(0, 40, 3))
def test_half_an_emoji_in_json_harms_no_other_text(before_a_block_ends):
    padding = "x" * (2**19 - before_a_block_ends)
    Path("cut.json").write_text(json.dumps([padding, "\ude00 \ud83dA \ud83dé 😀 \\ud83d \ud83d"]))
    assert list(json_rows(Path("cut.json"))) == [padding, "? ?A ?é 😀 \\ud83d ?"]
