"""Splits text into words and chunks, and counts its tokens, in the same way for every system and judge."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

CHARACTERS_PER_TOKEN = 4
ARTICLES = frozenset(("a", "an", "the"))
_STOPWORDS = ARTICLES | frozenset(
    """about and are as at be been by can did do does for from had has have he her him his how i if in is it
    its me my of on or s she so that their them they this to was we were what when where which who why will
    with would you your""".split()  # noqa: SIM905
)
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each letter stands for one.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
HANGUL = "\uac00-\ud7a3"
_BY_HANGUL = re.compile(f"([{HANGUL}]+)")
_LONGEST_STEM = 8
# Vowel signs and the like, which \w leaves out.
_MARKS = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark).startswith("M"))
_WORD = re.compile(
    rf"""(?: -(?=\d) (?<![\w.:)-]-) )?                        # a minus sign, but not the dash of 3-5
    (?: \d+ (?:[.:]\d+)+
      | [^\W_{_UNSPACED}]+ (?: [{_MARKS}]+ [^\W_{_UNSPACED}]* )*
        (?: (?:\+\+?|\#) (?<![^a-z+].) (?!\w) )?              # C++, C#, A+
      | [{_UNSPACED}] [{_MARKS}]*
    )""",
    re.VERBOSE,
)
_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


def words(text: str) -> list[str]:
    """Split into lower-case words without punctuation. A number such as -3.5 or 1,000 is one word."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-")
    return list(_WORD.findall(_THOUSANDS.sub("", plain)))


def comparable(answer: str, gold: str) -> tuple[list[str], list[str]]:
    """Return the words of each to compare: all but articles, unless the gold needs one."""
    said, wanted = words(answer), words(gold)
    if not wanted:  # a gold such as %
        return answer.split(), gold.split()
    dropped = ARTICLES - {wanted[-1]}  # an article at the end is none, as in "Vitamin A"
    return [word for word in said if word not in dropped], [word for word in wanted if word not in dropped]


def keywords(text: str) -> list[str]:
    """Return the words that count in a search: all but stop words."""
    found = words(text)
    if _BY_HANGUL.search(text):
        found = [stem for word in found for stem in _stems(word)]
    return [word for word in found if word not in _STOPWORDS]


def _stems(word: str) -> Iterator[str]:
    """Yield each beginning of a Korean word, since its particles are joined to its end. Other words stay whole."""
    for part in filter(None, _BY_HANGUL.split(word)):
        if _BY_HANGUL.match(part):
            yield from (part[:end] for end in range(1, min(len(part), _LONGEST_STEM)))
        yield part


@cache
def stemmer() -> Callable[[str], str]:
    """Return the function that gives an English word's stem, by Porter's rules."""
    from nltk.stem import PorterStemmer

    return cache(PorterStemmer().stem)


def is_unspaced(text: str) -> bool:
    """Tell whether a text has words of a script that puts no spaces between them."""
    return bool(re.search(f"[{_UNSPACED}]", text))


def estimate_tokens(characters: int) -> int:
    """Estimate tokens without a vocabulary, so that the count is the same for every model and machine."""
    return characters // CHARACTERS_PER_TOKEN


def squad_normalized(text: str, dropped: str = "a|an|the") -> str:
    """Normalize as the benchmarks' own scorers do: ASCII punctuation vanishes, so "U.S." is "us"."""
    bare = text.lower().translate(_WITHOUT_PUNCTUATION)
    return " ".join(re.sub(rf"\b({dropped})\b", " ", bare).split())


def chunk_text(text: str, max_tokens: int = 4096, overlap: int = 200) -> list[str]:
    """Split into overlapping pieces of at most `max_tokens`, at four characters per token.

    A piece ends at a line break, or else a space, if its last quarter has one.
    """
    if not 0 <= overlap < max_tokens:
        raise ValueError(f"the overlap ({overlap}) must be less than the size of a chunk ({max_tokens})")
    size, shared = max_tokens * CHARACTERS_PER_TOKEN, overlap * CHARACTERS_PER_TOKEN
    chunks, start = [], 0
    while (end := start + size) < len(text):
        earliest = start + max(size * 3 // 4, shared + 1)
        end = text.rfind("\n", earliest, end) + 1 or text.rfind(" ", earliest, end) + 1 or end
        chunks.append(text[start:end])
        start = text.find(" ", end - shared, end - shared // 2) + 1 or end - shared
    return [*chunks, text[start:]] if text else []


def normalized(text: str) -> str:
    """Normalize Unicode, case and spaces, so that two texts can be compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
