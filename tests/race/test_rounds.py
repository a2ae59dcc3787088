"""The test that a race uses, on scores that are known in advance."""

import random
from itertools import permutations

import pytest

from memtrial.race.betting import Evidence
from memtrial.race.rounds import Race, Span, span_of
from memtrial.records import NOT_MEASURED, Score


def exact(scores):
    return {str(n): Span(score, score) if score is not None else Span() for n, score in enumerate(scores)}


def raced(ours, theirs, seed=0, weights=None, one_by_one=False):
    ours, asked = exact(ours), 0
    race = Race(([id] for id in ours), exact(theirs), dict(zip(ours, weights or [1] * len(ours), strict=True)), seed)
    while draws := race.next_round()[: 1 if one_by_one else None]:
        race.record(draws, ours)
        asked += len(draws)
    return race.decision, asked


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([1, 0] * 100, [0, 1] * 100),
        ([1, 0, 1, 1, 0] * 40, [0, 1, 1, 1, 0] * 40),
        ([0.6] * 9 * 20 + [0.0] * 20, [0.5] * 9 * 20 + [0.9] * 20),  # many small gains, and a few large losses
    ],
)
def test_runs_with_equal_totals_are_stopped_early_at_most_one_time_in_twenty(ours, theirs):
    races = [raced(ours, theirs, seed) for seed in range(300)]
    assert sum(asked < len(ours) for _, asked in races) <= 0.05 * len(races)
    assert {decision for decision, asked in races if asked == len(ours)} == {"tied"}


def test_no_gambler_can_expect_to_gain_when_the_total_is_zero():
    wealths = []
    for order in permutations([1, 1, 0.5, -0.5, -1, -1]):
        evidence = Evidence(6, -6)
        for value in order[:4]:
            evidence = evidence.after(value, -1)
        wealths.append(evidence.wealth[-1])
    assert 0.9 < sum(wealths) / len(wealths) <= 1 + 1e-12


def test_a_round_never_goes_past_the_point_at_which_looking_after_each_question_would_stop():
    draw = random.Random(0)
    for seed in range(40):
        ours, theirs = ([int(draw.random() < share) for _ in range(300)] for share in (draw.random(), 0.6))
        assert raced(ours, theirs, seed) == raced(ours, theirs, seed, one_by_one=True)


def test_a_wide_gap_is_settled_early_and_a_narrow_one_by_the_totals():
    theirs = [1, 1, 0, 0] * 250
    for ours, decision in (([1, 1, 1, 0] * 250, "ahead"), ([1, 0, 0, 0] * 250, "behind")):
        assert all(raced(ours, theirs, seed)[0] == decision for seed in range(5))
        assert raced(ours, theirs)[1] < 100
    assert raced([*theirs[:-1], 1], theirs)[0] == "ahead"


def test_the_decision_is_about_the_weighted_score():
    ours, theirs = [1] * 90 + [0] * 10, [0] * 90 + [1] * 10
    assert (raced(ours, theirs)[0], raced(ours, theirs, weights=[1] * 90 + [20] * 10)[0]) == ("ahead", "behind")


def test_a_failed_question_is_neither_a_zero_nor_left_out():
    assert raced([None] * 150 + [0] * 50, [1] * 100 + [0] * 100) == (None, 200)
    assert raced([1] * 50 + [0] * 150, [None] * 100 + [0] * 100) == (None, 200)
    assert raced([1] * 190 + [None] * 10, [0] * 200)[0] == "ahead"


def test_a_question_that_one_run_does_not_measure_counts_for_neither():
    race = Race([["a"], ["b"]], {"a": Span(1, 1), "b": Span(1, 1)}, {"a": 1, "b": 1}, "")
    while draws := race.next_round():
        race.record(draws, {"a": Span(1, 1), "b": span_of([Score("b", 0, None, NOT_MEASURED)])})
    assert race.decision == "tied"
