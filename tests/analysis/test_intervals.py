import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from memtrial.results.intervals import gap_with_interval, mean_with_interval

SCORES = st.sampled_from([0, 1 / 3, 2 / 3, 1])


def coverage(truth, episodes, questions, correlation, rounds=600):
    """The share of simulated runs whose interval holds the truth. Each episode draws its own rate."""
    random, clusters = numpy.random.default_rng(0), numpy.repeat(range(episodes), questions).tolist()
    rates = numpy.full((rounds, episodes), truth)
    if correlation:
        rates = random.beta(truth * (1 / correlation - 1), (1 - truth) * (1 / correlation - 1), rates.shape)
    covered = 0
    for counts in random.binomial(questions, rates).tolist():
        values = [score for count in counts for score in [1] * count + [0] * (questions - count)]
        low, high = mean_with_interval(values, clusters).ci95.ends
        covered += low <= truth <= high
    return covered / rounds


@pytest.mark.parametrize("correlation", [0, 0.02])
@pytest.mark.parametrize(("episodes", "questions"), [(10, 5), (10, 10), (10, 150), (30, 1)])
@pytest.mark.parametrize("truth", [0.7, 0.9, 0.97])
def test_the_interval_covers_the_truth_at_high_scores_and_in_small_samples(truth, episodes, questions, correlation):
    assert coverage(truth, episodes, questions, correlation) >= 0.92


def test_the_interval_is_wilsons_on_the_effective_sample_size():
    # The mean is 0.6, so the residuals of the three episodes sum to 0.8, -0.2 and -0.6.
    found = mean_with_interval([1, 1, 1, 0, 0], list("aabbc"))
    se = (3 / 2 * (0.64 + 0.04 + 0.36)) ** 0.5 / 5
    assert found.se == pytest.approx(se)
    for end in found.ci95.ends:  # where the score test, with the t quantile and the design's variance, just rejects
        assert abs(0.6 - end) == pytest.approx(stats.t.ppf(0.975, 2) * se * (end * (1 - end) / 0.24) ** 0.5)


@pytest.mark.parametrize(("scores", "episodes"), [([0], 10), ([0] * 10, 1), ([1] * 5, 10), ([1, 1, 0], 10)])
def test_episodes_that_all_agree_have_wilsons_plain_interval(scores, episodes):
    found = mean_with_interval(scores * episodes, [episode for episode in range(episodes) for _ in scores])
    plain = stats.binomtest(sum(scores) * episodes, len(scores) * episodes).proportion_ci(method="wilson")
    assert found.ci95.ends == pytest.approx(tuple(plain), abs=1e-8)
    assert found.ci95.unit == ("episode" if episodes > 1 else "question")


@given(st.lists(st.tuples(SCORES, st.integers(0, 3), st.sampled_from([1, 0.1])), min_size=2, max_size=30))
def test_an_interval_has_width_and_holds_its_score(rows):
    found = mean_with_interval(*zip(*rows, strict=True))
    low, high = found.ci95.ends
    assert 0 <= low < high <= 1
    assert low - 1e-9 <= found.score <= high + 1e-9


@given(st.lists(st.tuples(SCORES, SCORES), min_size=1, max_size=6), st.integers(2, 12))
def test_a_gap_that_is_the_same_in_every_episode_has_an_interval_that_agrees_with_its_test(pairs, episodes):
    found = gap_with_interval([a - b for a, b in pairs] * episodes, [at for at in range(episodes) for _ in pairs])
    low, high = found.estimate.ci95.ends
    assert low < high
    assert low - 1e-9 <= found.estimate.score <= high + 1e-9
    assert (found.p < 0.05) == (not low <= 0 <= high)


@pytest.mark.parametrize("flips", [2, 5, 6])
def test_where_every_question_flips_the_test_is_mcnemars(flips):
    assert gap_with_interval([1] * flips, ["one"] * flips).p == pytest.approx(stats.binomtest(0, flips).pvalue)


def test_too_few_questions_have_no_interval():
    assert mean_with_interval([1], ["a"]).ci95.low is None
    assert gap_with_interval([1], ["a"]).estimate.ci95.low is None
    assert mean_with_interval([], []).score is None
