"""Speech on the films: Whisper's word error rate, and spoken words under the default search method."""

import argparse
import re
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from benchmarks import films
from benchmarks.pictures import data
from ssgdb.api import Word
from ssgdb.collection import Collection
from ssgdb.formats.runs import read_qrels
from ssgdb.formats.subtitles import read_words
from ssgdb.media.sound import sound
from ssgdb.search.evaluation import evaluate
from ssgdb_speech import transcribe
from ssgdb_speech.terms import fold
from ssgdb_speech.voices import RATE

FORMS: dict[str, Callable[[list[str]], str]] = {
    "in quotes": lambda words: f'"{" ".join(words)}"',
    "as spoken": " ".join,
    "middle word left out": lambda words: " ".join(np.delete(words, len(words) // 2)),
    "two longest words": lambda words: " ".join(sorted(words, key=len)[-2:]),
}


def plain(words: Sequence[Word]) -> list[str]:
    return re.findall(r"\w+", fold(" ".join(word.text for word in words)))


def word_errors(truth: Sequence[str], heard: Sequence[str]) -> int:
    """The fewest substitutions, insertions and deletions that turn one into the other."""
    row = list(range(len(heard) + 1))
    for done, word in enumerate(truth, 1):
        above, row = row, [done]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def recognition() -> None:
    """The subtitles run past the excerpt, so those that end after its sound does are left out."""
    track = list(sound(data("films") / "elephants_dream.mp4"))
    seconds = sum(map(len, track)) / RATE
    truth = plain(
        [word for word in read_words(data("films") / "elephants_dream.en.vtt") if word.end <= seconds]
    )
    for size in ("base", "small"):
        rate = word_errors(truth, plain(list(transcribe(track, size=size)))) / len(truth)
        began = time.process_time()
        list(transcribe(track, size=size))
        print(
            f"whisper {size}: word error rate {rate:.3f} on {len(truth)} words; "
            f"{time.process_time() - began:.1f} CPU s for {seconds:.0f} s of sound"
        )
    for film in ("big_buck_bunny.mp4", "tears_of_steel_battle.webm"):
        began = time.process_time()
        words = list(transcribe(sound(data("films") / film)))
        print(f"{film} (music and effects): {len(words)} words; {time.process_time() - began:.1f} CPU s")


def sentences(collection: Collection, video: str) -> Iterator[tuple[list[str], set[str]]]:
    """Each sentence of four words or more, with the shots in which some of it is said."""
    words: list[str] = []
    shots: set[str] = set()
    for shot in collection.shots(video):
        for word in shot.words.split():
            words.append(word.strip('".,!?;'))
            shots.add(shot.name)
            if word.endswith((".", "!", "?")):
                if len(words) >= 4:
                    yield words, shots
                words, shots = [], set()


def searching(collection: Collection) -> None:
    for video in ("tears_of_steel_opening", "elephants_dream"):
        said = list(sentences(collection, video))
        print(f"{video}, {len(said)} sentences: the first hit is right, without / with propagation")
        for form, query in FORMS.items():
            right = [
                sum(
                    collection.search(query(words), propagate=way, top=1)[0].shot in shots
                    for words, shots in said
                )
                for way in ("none", "auto")
            ]
            print(f"  {form:22}{right[0]:3} / {right[1]}")
    qrels = read_qrels(data("films") / "truth" / "qrels.txt")
    for method in ("semantic", "auto"):
        run = collection.run(films.topics(), use="text", method=method, propagate="none")
        print(f"the topics' descriptions by {method}: MAP {evaluate(qrels, run).mean['map']:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    films.add_home_option(parser)
    home = parser.parse_args().home
    recognition()
    with films.indexed(home) as collection:
        searching(collection)


if __name__ == "__main__":
    main()
