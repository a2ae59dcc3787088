"""Tells what an answer offers, by its shape: a name or a code, or a date. It reads English."""

import re
import unicodedata
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?
    |oct(?:ober)?|(?:nov|dec)(?:ember)?)\b\.?"""
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?P<year>(?:19|20)\d\d)\b"
_DATES = [
    re.compile(pattern, re.VERBOSE | re.IGNORECASE)
    for pattern in (
        rf"\b{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)",
        rf"(?<![\w:]){_DAY}\ (?:of\ )?(?P<month>{_MONTH})(?:,?\ {_YEAR})?",
        rf"\b(?P<month>{_MONTH})\ {_DAY}(?!:)(?:,?\ {_YEAR})?",
    )
]
_OTHER_TIMES = re.compile(
    rf"\b(?:{_MONTH}|in|of|since|from)\ (?:19|20)\d\d\b|\b\d\d?:\d\d\b", re.VERBOSE | re.IGNORECASE
)
# Letters with digits, three digits, or a number that is given as what something is.
_CODE = re.compile(r"[^\W\d_]-?\d|\d[^\W\d_]|\d{3}|(?:^|\bis|\bbe|'s|\bnumber|\#)\W*\d+\W*(?:[,.;]|$)", re.IGNORECASE)
_WORD = re.compile(r"([^\W\d_]+)(?:'[^\W\d_]+)?")
_ADVERB = re.compile(r"\w{6,}ly")
# Words that a capital letter does not make a name.
_ORDINARY = frozenset(
    """a about absent according actually afraid after again ah ai alas all already also although am among an and another
    answer any anything apologies are aren as ask assistant at available based be because been before being beyond both
    but by can cannot care chat check checked checking consider contact context conversation conversations could couldn
    data despite detail details did didn do does doesn don due either else empty error even every everything except
    excuse explanation false feel final for forgive found from give given go going good got great had hadn happy has
    hasn have haven having he hello her here hey hi his history hm hmm honestly hope how however i id idea if in
    indeterminate info information instead insufficient is isn it its just keep kindly know known let like listed
    look looked looking looks may maybe me memories memory mention mentioned might missing more most must my n na nah
    name need negative neither never nil no nobody none nope nor not note noted notes nothing now nowhere null of oh
    ok okay on once one only oops or other others otherwise our out pardon per perhaps please possibly provide
    provided question rather reason reasoning record recorded records regarding regret relevant remind response result
    results reviewing sadly say scanning search searched searching see seems session sessions share she should since
    so some someone something sorry source specified stated still such sure tell thank thanks that the their them
    then there therefore these they think this those though through throughout thus to told try um unable unanswerable
    unavailable uncertain unclear undetermined undisclosed unfortunately unknown unless unmentioned unrecorded
    unspecified unstated unsure until up upon user want was wasn we well were weren what whatever when whenever where
    whether which while who whoops why wish with within without won would wouldn yes yet you your yours zero
    dr mr mrs ms""".split()  # noqa: SIM905
)


def offers_a_value(said: str, question: str) -> bool:
    """Tell whether an answer has anything shaped like a name or a code that its question does not have."""
    text = unicodedata.normalize("NFKC", said).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for pattern in (*_DATES, _OTHER_TIMES):
        text = pattern.sub("then", text)
    asked, words = {word.casefold() for word in _WORD.findall(question)}, _WORD.findall(text)
    capitalized = {word.casefold() for word in words if word[0].isupper()}
    if any(not _ADVERB.fullmatch(word) for word in capitalized - _ORDINARY - asked):
        return True
    numbered = {word.strip(".,?!") for word in question.split() if re.search(r"\d", word)}
    return bool(_CODE.search(" ".join(word for word in text.split() if word.strip(".,?!") not in numbered)))


def offers_another_date(said: str, day: date) -> bool:
    """Tell whether an answer names any date but this one."""
    for pattern in _DATES:
        for found in pattern.finditer(said):
            month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"][:3].lower()) + 1
            if (int(found["year"] or day.year), month, int(found["day"])) != (day.year, day.month, day.day):
                return True
        said = pattern.sub(" ", said)
    return False
