"""Finds a gold in a text, by the rules of the lexical judge. docs/reference/judges.md lists them."""

import re
import unicodedata
from functools import lru_cache

from memtrial.io.text import ARTICLES, HANGUL, words
from memtrial.records import Answer

_CURRENCIES = "".join(sign for sign in map(chr, range(0x20D0)) if unicodedata.category(sign) == "Sc")
_SIGN_NAMES = {
    **dict.fromkeys(("dollar", "dollars", "usd"), "$"),
    **dict.fromkeys(("euro", "euros", "eur"), "€"),
    **dict.fromkeys(("pound", "pounds", "gbp"), "£"),
    "percent": "%",
}
_VALUE = re.compile(
    rf"""(?: (?P<relation>[<>≤≥]) \ ? )?
    (?: (?<![\w.:)-]) (?P<minus>-) )?                            # a minus sign, but not the dash of 3-5
    (?: (?P<currency>[{_CURRENCIES}]) \ ? (?P<inner_minus>-)? )?
    (?<![a-z\d]) (?P<number> \d+ (?: ,\d{{3}}(?!\d) )* (?:[.:]\d+)* | (?<![\w.)]) \.\d+ )
    (?! [a-z]*\d | (?<=0)s\b )                                   # not an id such as 4f3a, nor the 1990s
    (?P<scale> \ ? (?:k|m|thousand|[mb]illion) \b )?
    (?: \ ? (?P<sign> [%{_CURRENCIES}](?!\ ?\d) | % | (?:{"|".join(_SIGN_NAMES)})\b ) )?
    """,
    re.VERBOSE,
)
_NO_RELATION = re.compile(r"[-=]>|<(?=/?[a-z]+>)|(?<=[<\/][a-z])>|(?<=[a-z]{2})>")  # arrows and tags
_DOTTED = re.compile(r"(?<![\w.])(?:(?:[a-z]\. (?=[a-z]\.))|(?:[a-z]{1,2}\.))+[a-z]\b")  # U.S., Ph.D., J. K.
_SCRIPT_CHANGE = re.compile(rf"(?<=[a-z])(?=[{HANGUL}])")
_CLAUSE_BREAK = re.compile(r"[.,;:!?()\[\]{}\n\N{EM DASH}\N{EN DASH}。、]| -+ ")
_STATED = (["answer", "is"], ["answer", "was"])
# A letter that is not one: the end of "I'd", the article, and the pronoun.
_NOT_A_LETTER = re.compile(
    r"""(?<=\w)['\N{RIGHT SINGLE QUOTATION MARK}]\w\b
    | (?: \b[ai] | (?: ^ | (?<=[.!?:]\ ) ) A ) (?= \ +(?!(?:is|was|and|or|because)\b) ["'*]* \w )
    | \bI (?= ['\N{RIGHT SINGLE QUOTATION MARK}]\w | \ +(?!is\b) \w )""",
    re.VERBOSE | re.MULTILINE,
)


def contains_gold(answer: Answer) -> bool:
    """Tell whether an answer holds any of its golds."""
    return any(contains(answer.answer or "", gold) for gold in answer.golds)


def contains(answer: str, gold: str) -> bool:
    """Tell whether the answer holds the gold as whole words and values."""
    if not (wanted := _terms(gold)):  # a gold such as %
        return bool(gold.split()) and f" {' '.join(gold.split())} " in f" {' '.join(answer.split())} "
    if wanted in (["yes"], ["no"]):
        clauses = map(words, _CLAUSE_BREAK.split(unicodedata.normalize("NFKC", answer)))
        return any(clause == wanted or (clause[-1:] == wanted and clause[-3:-1] in _STATED) for clause in clauses)
    if len(wanted) == 1 and re.fullmatch("[a-z]", wanted[0]):
        answer = _NOT_A_LETTER.sub(" ", answer)
    dropped = ARTICLES - {wanted[-1]}  # an article at the end is none, as in "Vitamin A"
    dropped |= {*_CURRENCIES, "%"} - {*wanted}  # a gold that names no unit fits any
    said = " ".join(term for term in _terms(answer) if term not in dropped)
    # Korean joins its particles to the end of a word.
    pattern = " ".join(
        re.escape(term) + (f"[{HANGUL}]*" if re.match(f"[{HANGUL}]", term[-1]) else "")
        for term in wanted
        if term not in dropped
    )
    return bool(re.search(f" {pattern} ", f" {said} "))


@lru_cache(maxsize=256)  # an answer may be held against many phrases
def _terms(text: str) -> list[str]:
    """Split into words and values, each in one spelling: "$5.00" and "5 dollars" both give "5" and "$"."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-")
    plain = _NO_RELATION.sub(" ", plain.replace(">=", "≥").replace("<=", "≤"))
    plain = _SCRIPT_CHANGE.sub(" ", _DOTTED.sub(lambda found: re.sub("[. ]", "", found[0]), plain))
    terms, done = [], 0
    for value in _VALUE.finditer(plain):
        minus = value["minus"] or value["inner_minus"] or ""
        sign = value["currency"] or _SIGN_NAMES.get(value["sign"], value["sign"])
        number = f"{value['relation'] or ''}{minus}{_number(value['number'])}"
        terms += [*words(plain[done : value.start()]), number, *words(value["scale"] or ""), *filter(None, [sign])]
        done = value.end()
    return terms + words(plain[done:])


def _number(written: str) -> str:
    whole, _, fraction = (number := written.replace(",", "")).partition(".")
    return f"{whole or 0}.{fraction.rstrip('0')}".removesuffix(".") if fraction.isdigit() else number
