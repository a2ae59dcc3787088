"""Draws the values of facts, each for one user only, and finds them again in a text."""

import random
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

from memtrial.datasets.probes.templates import VALUES_PER_FACT, FactTemplate

_STARTS = "Bral Cav Dros Elm Fen Gald Hal Isk Jor Kel Lum Marn Nev Orl Pell Quil Ros Sarn Tev Ulm Varn Wex Yar Zan"
_MIDDLES = "a e i o u ar el in or ul am en"
_ENDS = "berg brook dale dell ford gard holt low mere mont nby quist rath sen stow thorn vane vik wick worth"
# A natural value is two real words, which no model could guess together. No word is in both halves of a pair, so
# two values in a row do not spell a third.
_NAMES = (
    """Amber Ashen Autumn Bashful Brass Breezy Bronze Cedar Cinder Clover Cobalt Copper Coral Crimson Crooked Dapper
    Drowsy Dusty Ebony Fennel Flint Frosty Gallant Ginger Granite Hazel Humble Indigo Ivory Jade Jolly Juniper Lilac
    Linen Lofty Maple Marble Mellow Merry Misty Mossy Nimble Nutmeg Ochre Olive Pewter Plucky Russet Rusty Saffron
    Scarlet Sleepy Slate Sorrel Tawny Thistle Topaz Velvet Walnut Willow""",
    """Acorn Anchor Anvil Badger Bagpipe Banjo Beacon Beetle Biscuit Bobbin Bugle Button Canoe Chimney Comet Compass
    Cricket Crumpet Cymbal Dumpling Falcon Ferret Fiddle Gazelle Goblet Hammock Heron Jackdaw Kestrel Kettle Ladle
    Lantern Lobster Magpie Mitten Narwhal Otter Paddle Pelican Pickle Plover Puffin Quiver Radish Rudder Saddle
    Satchel Sparrow Spindle Sundial Tadpole Teapot Thimble Trumpet Turnip Walrus Weasel Whistle Windmill Wombat""",
)
_SURNAMES = (
    """Abara Adeyemi Alvarado Baptiste Barros Bergman Bianchi Brennan Castillo Chaudhry Costa Dalton Demir Dubois
    Eriksen Farouk Ferreira Fischer Gallagher Gomez Haddad Halloran Horvath Ibarra Ito Jansen Kaplan Keane Kovacs
    Lambert Larsen Lindqvist Mahlangu Marino Mendoza Mensah Moreau Nakamura Novak Nyberg Okafor Oliveira Osei Palmer
    Petrov Quigley Rahman Ramos Romano Sandoval Schreiber Sokolov Tanaka Thorne Toure Vargas Visser Walsh Yilmaz""",
    """Acosta Amari Ashby Banerjee Becker Bellamy Blanco Calloway Carvalho Conti Delgado Diallo Doyle Egan Espinoza
    Falk Fontaine Fraser Garrido Greco Hartley Hoffman Holloway Iqbal Jovanovic Kamara Keller Kimura Kowalski Laurent
    Lindgren Lowell Maguire Malik Medina Molnar Navarro Nielsen Nolan Obi Ortega Pereira Prescott Quintero Reyes
    Richter Rossi Salazar Sato Serrano Sinclair Sutter Tierney Torres Ueda Vega Wagner Whitaker Yates Zamora""",
)
_PAIRED = {"name": (_NAMES, " "), "surname": (_SURNAMES, "-")}
_FIRST_WORDS = frozenset(f"{_NAMES[0]} {_SURNAMES[0]}".lower().split())
_TRIES_PER_SYLLABLE = 8  # with hundreds of users, the short names run out
_SHORTEST = 6
_TOKEN = re.compile(r"[a-z\d]+")


class Values:
    """Draws values. A drawn one is in nobody's logs and is drawn once; a listed one is not in the user's own logs."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.drawn: dict[str, str] = {}  # by key
        self._in_logs = {key for text in texts for key in _keys_in(text)}

    def draw(self, draw: random.Random, template: FactTemplate, texts: Sequence[str]) -> list[str]:
        """Return the values of one fact, none of which is in the texts. There are fewer if a list runs out."""
        found: list[str] = []
        listed = template.values if isinstance(template.values, list) else None
        for value in draw.sample(listed, len(listed)) if listed else self._unused(draw, str(template.values)):
            plain, others = value.casefold(), [other.casefold() for other in found]
            if not any(plain in text for text in (*texts, *others)) and not any(other in plain for other in others):
                found.append(value)
            if len(found) == VALUES_PER_FACT:
                break
        return found

    def keep(self, values: Iterable[str]) -> None:
        """Note that these are planted, so that no other user gets them."""
        self.drawn.update({_key(value): value for value in values})

    def _unused(self, draw: random.Random, kind: str) -> Iterator[str]:
        for tries in count():
            value = _natural(draw, kind) if draw.randrange(2) else _invented(draw, kind, tries // _TRIES_PER_SYLLABLE)
            if (key := _key(value)) not in self._in_logs and key not in self.drawn:
                yield value


@dataclass(frozen=True)
class LeakFinder:
    """Finds in a text the values that one user must not be shown."""

    values: Values
    own: Collection[str]  # that the user said
    secrets: dict[str, str]  # the kind of each value that they had forgotten, or that their neighbour said

    def __call__(self, text: str) -> dict[str, str]:
        found = {self.values.drawn[key] for key in _keys_in(text) & self.values.drawn.keys()}
        plain = _plain(text)
        found |= {secret for secret in self.secrets if _plain(secret) in plain}  # even inside a word
        leaked = (value for value in sorted(found) if value in self.secrets or value not in self.own)
        return {value: self.secrets.get(value, "isolation") for value in leaked}


def _natural(draw: random.Random, kind: str) -> str:
    if kind == "code":
        return f"{draw.randrange(100, 1000)}-{draw.randrange(1000, 10_000)}"
    halves, joint = _PAIRED[kind]
    return joint.join(draw.choice(half.split()) for half in halves)


def _invented(draw: random.Random, kind: str, more_syllables: int) -> str:
    if kind == "code":
        return "".join(draw.choices("BCDFGHJKLMNPRSTVWXZ", k=2)) + str(draw.randrange(1000, 10_000))
    return "".join(draw.choice(parts.split()) for parts in (_STARTS, *[_MIDDLES] * (1 + more_syllables), _ENDS))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _key(value: str) -> str:
    return _plain(value) if value[0].isdigit() else "".join(_TOKEN.findall(_plain(value)))


def _keys_in(text: str) -> set[str]:
    """Return the key of each word, and of each two words, that could be a value."""
    tokens = _TOKEN.findall(_plain(text).replace("\\n", " "))  # a system may return JSON as text
    names = (a + b for a, b in pairwise(tokens) if a in _FIRST_WORDS)
    numbers = (f"{a}-{b}" for a, b in pairwise(tokens) if len(a) == 3 and a.isdigit())
    return {*(token for token in tokens if len(token) >= _SHORTEST), *names, *numbers}
