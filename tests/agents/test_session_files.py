from datetime import datetime

from own_code import answers

from memtrial.agents.files import Folder
from memtrial.records import History, Turn


def folder(*texts, session=lambda n: 1):
    turns = [Turn(str(n), "Ada", text, datetime(2023, 5, 8), session(n)) for n, text in enumerate(texts)]
    (made := Folder()).ingest(History(tuple(turns), ()))
    return made


def call(toolbox, tool, **arguments):
    return toolbox.call(tool, arguments, None).value


def test_a_search_takes_all_the_words_of_any_alternative():
    files = folder("The Dentist was late.", "A late train.", "My tooth hurts (a+)+$.")
    found = lambda query: [id for each in call(files, "search_files", query=query).passages for id in each.turn_ids]  # noqa: E731
    assert [found(query) for query in ("late dentist?", "train | TOOTH", "(a+)+$", "cat")] == [
        ["0"],
        ["1", "2"],
        ["2"],
        [],
    ]
    assert found("dentist's late") == found("dentist\N{RIGHT SINGLE QUOTATION MARK}s late") == ["0"]


def test_an_excerpt_of_a_long_turn_is_not_evidence_until_it_is_read():
    files = folder("word " * 500 + "dentist" + " word" * 500)
    (match,) = call(files, "search_files", query="dentist").passages
    assert "dentist" in match.text and len(match.text) < 700 and not match.turn_ids
    assert call(files, "read_file", path="001_2023-05-08.txt").passages[0].turn_ids == ("0",)


def test_every_match_can_be_reached_page_by_page():
    files = folder(*["dentist"] * 35, session=lambda n: n + 1)
    first, rest = (call(files, "search_files", query="dentist", start=start) for start in (1, 31))
    assert (len(first.passages), first.remark) == (30, "(5 more. Go on from 31.)")
    assert (len(rest.passages), rest.remark) == (5, "")
    assert len(call(files, "list_files").passages) == 35


def test_a_question_sees_no_later_turn_and_ingestion_calls_no_model(run, write_rows, provider):
    write_rows(("ada", "Which parrot?", "none", "0", "0"), ("ada", "What parrot?", "Zandrupel", "2", "2"))
    run("system=files").ok()
    assert answers() == ["Not mentioned.", "002_2023-06-01.txt:1: user: My parrot is named Zandrupel."]
    assert len(provider.calls) == 4
