"""From written words to the terms that are indexed, in any script.

A unit is a word or, in scripts that put no spaces between words, one letter with its marks. The terms are
the units and each pair of such letters, which stands in for the word that no dictionary is there to find.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex
import Stemmer

LONGEST_TERM = 32

# Korean has spaces, but joins its particles to the word, so it is searched better by pairs too.
_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
_UNSPACED = "[[" + "".join(rf"\p{{{script}}}" for script in _SCRIPTS) + r"ー]&&\p{L}]"
_UNIT = regex.compile(rf"(?V1)({_UNSPACED}\p{{M}}*|^\p{{M}}+)|([[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+)")

# Only marks that people leave out when they type. Elsewhere (Devanagari vowels, й, が) they make the letter.
_OPTIONAL = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+"
    r"|(?<=е)\N{COMBINING DIAERESIS}|(?<=[аеиоуыэюя])\N{COMBINING ACUTE ACCENT}"
    r"|[\p{Default_Ignorable_Code_Point}\N{ARABIC TATWEEL}]"
    r"|(?<=\p{L})['’ʼ](?=[stm]\b)"
)
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(text: str) -> str:
    """The text without what a searcher would not bother to type: case, accents, the apostrophe in "don't"."""
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(_PLAIN))


@lru_cache(maxsize=100_000)
def _split(text: str) -> tuple[tuple[str, bool], ...]:
    """Each unit, and whether it is a lone letter. The stemmer leaves other scripts than Latin alone."""
    stem = Stemmer.Stemmer("english", 0).stemWord
    return tuple(
        (letter or stem(word[:LONGEST_TERM]), bool(letter)) for letter, word in _UNIT.findall(fold(text))
    )


def units(words: Iterable[str]) -> list[tuple[str, bool, int]]:
    """Each unit, whether it is a lone letter, and the number of the word that it is in."""
    found: list[tuple[str, bool, int]] = []
    for number, word in enumerate(words):
        for unit, letter in _split(word):
            if not (letter and unicodedata.category(unit[0]).startswith("M")):
                found.append((unit[:LONGEST_TERM], letter, number))
            elif found and found[-1][1]:  # recognisers cut Thai between a letter and its marks
                found[-1] = ((found[-1][0] + unit)[:LONGEST_TERM], *found[-1][1:])
    return found


def occurrences(words: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    """Each term, with the number of the unit and of the word where it starts."""
    before = ("", False, 0)
    for place, (unit, letter, word) in enumerate(units(words)):
        if letter and before[1]:
            yield before[0] + unit, place - 1, before[2]
        yield unit, place, word
        before = (unit, letter, word)


def count(words: Iterable[str]) -> Counter[str]:
    return Counter(term for term, _, _ in occurrences(words))
