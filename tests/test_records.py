import pytest

from memtrial.datasets.histories import Session, chat
from memtrial.errors import UsageError
from memtrial.records import Episode, History, Passage, Question, Turn

CHAT = chat(
    Session(day, [Turn(id, "Ada", f"said {id}", None) for id in ids]) for day, ids in [("May", "ab"), ("June", "c")]
)


def asked_after(turn_id, history=CHAT):
    return Episode("e", history, (Question("q", "Who?", ("Ada",), "all", after=turn_id),))


def test_a_cut_history_ends_with_its_turn_and_shows_no_later_heading():
    assert [turn.id for turn in CHAT.until("b").turns] == ["a", "b"]
    assert CHAT.until("b").text == "=== Session 1 (May) ===\nAda: said a\nAda: said b"
    assert CHAT.until("c") == CHAT.until(None) == CHAT


def test_a_cut_names_one_turn_of_a_chat():
    with pytest.raises(UsageError, match="after 'z', but no turns of the episode 'e' have that id"):
        asked_after("z")
    with pytest.raises(UsageError, match="but 2 turns"):
        asked_after("a", History(CHAT.turns * 2, CHAT.transcript * 2))
    with pytest.raises(UsageError, match="Only a chat can be cut"):
        asked_after("0", History((Turn("0", "", "a chunk", None),), (Passage("a chunk"),)))


@pytest.mark.parametrize(("evidence", "message"), [("z", "no turn of the episode 'e' has"), ("c", "which comes later")])
def test_evidence_is_a_turn_that_the_question_can_see(evidence, message):
    with pytest.raises(UsageError, match=message):
        Episode("e", CHAT, (Question("q", "Who?", ("Ada",), "all", (evidence,), after="b"),))


def test_the_repr_by_which_released_runs_hashed_a_question_is_unchanged():
    assert repr(asked_after(None).questions[0]) == (
        "Question(id='q', text='Who?', golds=('Ada',), category='all', evidence=(), framed=None, grading={}, date=None)"
    )
