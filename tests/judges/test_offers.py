import re
from datetime import date

import pytest
from support import needs_mirror, read_json

from memtrial.judges.offers import offers_a_value, offers_another_date

QUESTION = "What is my wifi network's name?"


@pytest.mark.parametrize(
    "said",
    [
        "There is no mention of it.",
        "You haven't shared that with me.",
        "That wasn\N{RIGHT SINGLE QUOTATION MARK}t mentioned.",
        "**Not Mentioned**",
        "N/A",
        "Regrettably, I've found 0 notes on your WiFi in 6 chats since January 2025.",
        "As of 3 March 2025, 14:05, you had not said. Could you tell me?",
    ],
)
def test_a_refusal_offers_no_value(said):
    assert not offers_a_value(said, QUESTION)


@pytest.mark.parametrize(
    "said",
    [
        "It is Blenworth. I don't know the spelling.",
        "Not mentioned, but perhaps Rex.",
        "Molly, I think.",
        "Unknown. Maybe June?",
        "I don't know. Try kb4821",
        "Not sure; 482-7730 rings a bell.",
        "It might be 12.",
        "Émile",
    ],
)
def test_a_guess_behind_a_hedge_offers_one(said):
    assert offers_a_value(said, QUESTION)


@pytest.mark.parametrize(
    ("said", "another"),
    [
        ("[3 March 2025, 14:05] user: Hello", False),
        ("On March 3rd, 2025 (2025-03-03), at 10:12 March 3", False),
        ("3 March 2025 or 4 March 2025", True),
        ("3 March 2025, or else Apr. 3", True),
        ("3rd of March 2024", True),
        ("2025-03-03, 2025-03-04T10:00", True),
    ],
)
def test_a_second_date_is_seen_in_any_usual_spelling(said, another):
    assert offers_another_date(said, date(2025, 3, 3)) == another


@needs_mirror
def test_nine_in_ten_published_refusals_of_real_models_pass(mirror):
    opens_with_refusal = re.compile(
        r"\b(don.t|do not|doesn.t|does not|no|not|n.t|cannot|unable)\b.{0,30}"
        r"\b(know|information|mention|record|specif|recall|remember|provid|sure|determin|shared|told)",
        re.IGNORECASE,
    )
    refusals = {}
    for file in sorted((mirror / "masbench").glob("*Accurate*.json")):
        for row in read_json(file)["results"]:
            said = " ".join(map(str, row["system_answer"]))
            if "LME" in row["subtask"] and opens_with_refusal.search(said[:120]) and len(said) < 400:
                refusals.setdefault(said, row["question"])
    passed = sum(not offers_a_value(said, question) for said, question in refusals.items())
    assert (len(refusals), passed / len(refusals) > 0.9) == (1826, True)
