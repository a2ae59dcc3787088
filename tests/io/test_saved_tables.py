"""A user's table in other encodings, saved by pandas or a spreadsheet, and with dates as people write them."""

import csv
import json
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

import numpy
import openpyxl
import pandas
import pytest
import yaml
from support import conversation, locomo_file, read_lines

from memtrial.config.compose import Composer
from memtrial.io.csv_cells import csv_cells
from memtrial.io.dates import parse_date
from memtrial.io.xlsx_cells import format_cell

HEADER = ["context", "question", "answer"]
OSLO, ROME = ["Ada is in Oslo", "Where is Ada?", "Oslo"], ["Bob is in Rome", "Where is Bob?", "Rome"]


def own(path):
    return ["dataset=file", f"dataset.path={path}"]


def episodes(*overrides):
    return list(Composer().run(list(overrides)).dataset.read())


def golds(*overrides):
    return [question.golds for episode in episodes(*overrides) for question in episode.questions]


def save_csv(name, rows, encoding="utf-8", above="", **dialect):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        file.write(above)
        csv.writer(file, **dialect).writerows(rows)
    return own(name)


def save_book(name, hidden=(), merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(name)
    return own(name)


@pytest.mark.parametrize(
    ("encoding", "named", "context", "gold"),
    [
        ("cp1251", "Windows-1251", "Анна живёт в Москве", "Москве"),
        ("cp1252", "Windows-1252", "Zoë paid €5 in Tromsø", "Tromsø"),
        ("cp1250", "Windows-1250", "Jiří bydlí v Brně", "Brně"),
        ("cp1253", "Windows-1253", "Μένει στην Αθήνα", "Αθήνα"),
        ("cp932", "CP932", "田中さんは東京に住んでいます", "東京"),
    ],
)
def test_a_windows_encoding_is_read_and_named(memtrial, encoding, named, context, gold):
    dataset = save_csv(f"{encoding}.csv", [HEADER, [context, "Where?", gold]], encoding)
    assert f"was read as {named}" in memtrial("run", *dataset, "out=a").ok().err
    assert (read_lines("a/answers.jsonl")[0]["golds"], episodes(*dataset)[0].history.text) == ([gold], context)
    assert yaml.safe_load(Path("a/config.yaml").read_text())["dataset"]["encoding"] == named


@pytest.mark.parametrize("text", ["\x1b[1m\x1b[0m", "é"], ids=["controls", "late-accent"])
def test_utf8_is_read_without_a_warning(capsys, text):
    padding = [OSLO] * (10_000 if text == "é" else 0)
    assert golds(*save_csv("a.csv", [HEADER, *padding, ["c", "q", text]]))[-1] == (text,)
    assert capsys.readouterr().err == ""


def test_a_short_file_with_a_nul_is_not_taken_for_utf16():
    text = 'id,q,g,p,v\n1,One?\0,Zoë,Zoë,1\n2,"Two, then?",x,y,0\n'
    Path("a.csv").write_bytes(text.encode())
    assert list(csv_cells(Path("a.csv"), ["id"], None))[1] == ["1", "One?\0", "Zoë", "Zoë", "1"]


def test_a_named_encoding_overrides_the_guess_and_is_recorded(memtrial):
    dataset = save_csv("named.csv", [HEADER, ["Да", "Well?", "Да"]], "cp866")
    assert "warning" not in memtrial("run", *dataset, "dataset.encoding=cp866", "out=a").ok().err
    assert read_lines("a/answers.jsonl")[0]["golds"] == ["Да"]
    assert yaml.safe_load(Path("a/config.yaml").read_text())["dataset"]["encoding"] == "cp866"
    assert golds(*save_csv("bom.csv", [HEADER, OSLO], "utf-8-sig"), "dataset.encoding=utf-8") == [("Oslo",)]
    memtrial("run", *dataset, "dataset.encoding=utf-8").refused("named.csv is not utf-8 text")
    for unknown in ("russian", "base64"):
        memtrial("run", *dataset, f"dataset.encoding={unknown}").refused("dataset.encoding", unknown)
    memtrial("run", *save_book("a.xlsx", data=[HEADER, OSLO]), "dataset.encoding=cp866").refused("would be ignored")


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", ["", "Context, question and answer; v2 | draft\n\n"])
def test_commas_in_titles_headings_and_prose_do_not_hide_the_delimiter(delimiter, above):
    rows = [["context", "Notes,\na; b", "question", "answer"], ["Tea, milk, jam; eggs, ham", "", "What, then?", "1,5"]]
    assert golds(*save_csv("a.csv", rows, above=above, delimiter=delimiter)) == [("1,5",)]


@pytest.mark.parametrize("container", [list, lambda items: numpy.array(items, object)], ids=["list", "array"])
def test_lists_saved_by_pandas_are_lists(container):
    names = ["Porto", "Oporto", "d'Or 'a' 'b'", 'the "city"\n\\', "a long name " * 9 + "that wraps"]
    chat = [{"role": "user", "content": "I'm in Porto."}, {"role": "assistant", "content": "Good {} 'x'."}]
    pandas.DataFrame([{"context": container(chat), "question": "q", "answer": container(names)}]).to_csv("a.csv")
    Path("a.json").write_text(json.dumps({"context": chat, "question": "q", "answer": names}))
    assert golds(*own("a.csv")) == [tuple(names)]
    assert episodes(*own("a.csv")) == episodes(*own("a.json"))


def test_imported_golds_saved_by_pandas_are_lists(memtrial):
    pandas.DataFrame([{"q": "Where?", "g": ["Porto", "Oporto"], "p": "Porto", "v": 1}]).to_csv("t.csv")
    columns = [f"--map={pair}" for pair in ("question=q", "gold=g", "prediction=p", "verdict=v")]
    memtrial("import", "t.csv", *columns, "--out", "a").ok()
    assert read_lines("a/answers.jsonl")[0]["golds"] == ["Porto", "Oporto"]


def test_other_text_in_brackets_stays_text():
    texts = ["[1, 2]", "[]", "['a'] or ['b']", "['a'], ['b']", "['tis true]", "[print('a')]", "[" * 999 + "]" * 999]
    assert golds(*save_csv("a.csv", [HEADER, *(["c", "q", text] for text in texts)])) == [(text,) for text in texts]


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("1 March 2024", "2024-03-01T00:00:00"),
        ("Mar 1st, 2024 2:30 pm", "2024-03-01T14:30:00"),
        ("2024/03/01 (Fri) 14:30", "2024-03-01T14:30:00"),
        ("20240301", "2024-03-01T00:00:00"),
        ("13.03.2024", "2024-03-13T00:00:00"),
        ("3/13/2024", "2024-03-13T00:00:00"),
        ("2024-03-01T14:30:00.25Z", "2024-03-01T14:30:00.250000+00:00"),
        ("Fri Mar 01 2024 14:30:00 GMT+0100 (CET)", "2024-03-01T14:30:00+01:00"),
        ("1 March 2024 14:30 CST", "2024-03-01T14:30:00"),
        ("1709251200", "2024-03-01T00:00:00+00:00"),
        ("1709251200500", "2024-03-01T00:00:00.500000+00:00"),
    ],
)
def test_dates(written, iso):
    assert parse_date(written).isoformat() == iso


def dated_chat(date):
    rows = [{"context": [{"role": "user", "content": "A run.", "date": each}]} for each in ("2023-05-08", date)]
    Path("chat.json").write_text(json.dumps([row | {"question": "When did I run?", "answer": "2024"} for row in rows]))
    return own("chat.json")


@pytest.mark.parametrize("date", ["1 March 2024", 1709251200])
def test_a_retriever_keeps_a_date_that_is_not_iso(memtrial, date):
    assert episodes(*dated_chat(date))[1].history.turns[0].time.replace(tzinfo=UTC) == datetime(2024, 3, 1, tzinfo=UTC)
    memtrial("run", *dated_chat(date), "system=bm25", "out=a").ok()
    assert [score["score"] for score in read_lines("a/scores.jsonl")] == [0, 1]


@pytest.mark.parametrize("date", ["01/03/2024", "March 2024", "14:30", "45352", "yesterday", "2024-02-30"])
def test_an_ambiguous_or_unreadable_date_is_refused_with_its_row(memtrial, date):
    memtrial("run", *dated_chat(date)).refused("chat.json, row 2", repr(date), "2024-03-01")


def test_a_file_in_locomos_layout_may_write_its_dates_another_way(memtrial):
    row = conversation(("Who?", "Mochi"))
    row["conversation"]["session_1_date_time"] = "2023-05-08 13:56"
    assert episodes(*locomo_file(row))[0].history.turns[0].time == datetime(2023, 5, 8, 13, 56)
    row["conversation"]["session_1_date_time"] = "some day"
    memtrial("run", *locomo_file(row)).refused("row 1", "'some day'")


def test_of_several_sheets_with_the_columns_one_must_be_named(memtrial):
    dataset = save_book("sheets.xlsx", January=[HEADER, ROME], February=[HEADER, OSLO], template=[HEADER])
    memtrial("run", *dataset).refused("each of the sheets 'January', 'February'.", "dataset.sheet=NAME")
    assert golds(*dataset, "dataset.sheet=February") == [("Oslo",)]
    mapped = ["import", "sheets.xlsx", "--map", "question=question", "--map", "prediction=answer", "--out", "run"]
    memtrial(*mapped).refused("--sheet NAME")
    memtrial(*mapped, "--sheet", "February").ok()
    assert '"answer":"Oslo"' in Path("run/answers.jsonl").read_text()


def test_the_one_visible_sheet_with_the_columns_is_read_and_the_others_with_data_are_named(capsys):
    sheets = {"draft": [HEADER, OSLO], "notes": [["Read me"]], "January": [HEADER, ROME], "blank": []}
    dataset = save_book("sheets.xlsx", hidden=["draft"], **sheets)
    assert golds(*dataset, "dataset.sheet=draft") == [("Oslo",)]
    assert capsys.readouterr().err == ""
    assert golds(*dataset) == [("Rome",)]
    assert "'January' is read, though there is data in 'draft' (hidden), 'notes'." in capsys.readouterr().err


def test_an_error_cell_is_refused_only_in_a_column_that_is_used(memtrial):
    assert golds(*save_book("a.xlsx", data=[[*HEADER, "check"], [*OSLO, "#REF!"]])) == [("Oslo",)]
    dataset = save_book("a.xlsx", data=[HEADER, OSLO, ["c", "q", "#N/A"]])
    memtrial("run", *dataset).refused("cell C3 of the sheet 'data'", "#N/A")


def test_a_merged_cell_holds_for_all_its_rows():
    rows = [["Title"], [*HEADER, "category"], [*OSLO, "place"], [None, "Which city?", "Oslo"], ROME, []]
    merged = ["A1:D1", "A3:A4", "D3:D4", "A5:A6", "B5:B6", "C5:C6"]
    found = episodes(*save_book("a.xlsx", merged=merged, data=rows))
    assert [[q.category for q in episode.questions] for episode in found] == [["place", "place"], ["uncategorized"]]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.5, "# ?/?", "1/2"),
        (timedelta(hours=26, minutes=30), "[h]:mm", "26:30"),
        (21340001, "00000-0000", "02134-0001"),
        (1500000, '0.0,,"M"', "1.5M"),
        (123456789012, "General", "123456789012"),
        (datetime(2023, 5, 8), "dd.mm.yyyy", "08.05.2023"),
        (datetime(2023, 5, 8), 'd\\. mmm"." yy', "8. May. 23"),
        (datetime(1850, 2, 3), "yyyy-mm-dd", "1850-02-03"),
        (time(0, 1, 2, 500_000), "mm:ss.0", "01:02.5"),
    ],
)
def test_a_cell_reads_as_the_sheet_shows_it(value, number_format, text):
    assert format_cell(value, number_format) == text


def test_a_guessed_encoding_is_recorded_and_gives_the_same_run_when_named(memtrial):
    text = "context,question,answer\nZoë déménage à Genève cet été.,Où déménage Zoë?,Genève\n"
    for encoding in ("cp1252", "utf-8"):
        Path("q.csv").write_text(text, encoding)
        memtrial("run", "dataset=file", "dataset.path=q.csv", f"out={encoding}").ok()
    assert "encoding" not in Path("utf-8/config.yaml").read_text()
    guess = yaml.safe_load(Path("cp1252/config.yaml").read_text())["dataset"]["encoding"]
    Path("q.csv").write_text(text, "cp1252")
    memtrial("run", "dataset=file", "dataset.path=q.csv", f"dataset.encoding={guess}", "out=named").ok()
    assert Path("named/answers.jsonl").read_bytes() == Path("utf-8/answers.jsonl").read_bytes()
    memtrial("import", "q.csv", "--map", "question=question", "--map", "prediction=answer", "--out", "i").ok()
    assert f"read as {guess}" in Path("i/config.yaml").read_text()


def test_an_accent_in_one_character_or_two_is_one_name():
    one, two = "Zo\u00eb", "Zoe\u0308"
    chat = [{"speaker": name, "text": "Hello."} for name in (one, "Bo", two)]
    rows = [{"episode": name, "context": chat, "question": "Who?", "answer": "Bo"} for name in (one, two)]
    rows += [{"context": f"{name} is here.", "question": "Who?", "answer": name} for name in (one, two)]
    Path("q.json").write_text(json.dumps(rows))
    named, unnamed = episodes("dataset=file", "dataset.path=q.json")
    assert (len(named.questions), len(unnamed.questions)) == (2, 2)
    assert [turn.speaker for turn in named.history.turns] == [one, "Bo", one]


def test_too_many_rows_are_refused_before_any_is_checked(memtrial, monkeypatch):
    monkeypatch.setattr("memtrial.datasets.file.MOST_ROWS", 3)
    Path("q.csv").write_text("context,question,answer\nc,,a\n" + "c,q,a\n" * 3)
    memtrial("run", "dataset=file", "dataset.path=q.csv").refused("row 5", "at most 3 questions")
