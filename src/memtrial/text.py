"""Words and token counts, the same for every part that compares or measures text."""

import re
import string
import unicodedata

CHARACTERS_PER_TOKEN = 4
_ARTICLES = frozenset(("a", "an", "the"))
_STOPWORDS = _ARTICLES | frozenset(
    """about and are as at be been by can did do does for from had has have he her him his how i if in is it
    its me my of on or s she so that their them they this to was we were what when where which who why will
    with would you your""".split()  # noqa: SIM905
)
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese put no spaces between words
_WORD = re.compile(rf"\d+(?:[.:]\d+)+|[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


def words(text: str) -> list[str]:
    """Lower-case words without punctuation. A number such as 3.5 or 1,000 is one word."""
    return _WORD.findall(_THOUSANDS.sub("", unicodedata.normalize("NFKC", text).casefold()))


def normalized(text: str) -> list[str]:
    """The words that count when an answer is compared with a gold."""
    return [word for word in words(text) if word not in _ARTICLES]


def keywords(text: str) -> list[str]:
    """The words that count in a search."""
    return [word for word in words(text) if word not in _STOPWORDS]


def estimate_tokens(characters: int) -> int:
    """A count that needs no vocabulary, and so is the same for every model and machine."""
    return characters // CHARACTERS_PER_TOKEN


def squad_normalized(text: str, dropped: str = "a|an|the") -> str:
    """As the benchmarks' own scorers have it: ASCII punctuation vanishes, so "U.S." is "us"."""
    bare = text.lower().translate(_WITHOUT_PUNCTUATION)
    return " ".join(re.sub(rf"\b({dropped})\b", " ", bare).split())
