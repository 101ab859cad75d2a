"""Each query of docs/sql.md, run from the page, against the same worked out in Python."""

import re
from collections import Counter
from pathlib import Path
from statistics import median

import numpy as np
import psycopg
import pytest

from ssgdb.store.urls import login_url

PAGE = Path(__file__).parents[2] / "docs" / "sql.md"
QUERIES = re.findall(r"```sql\n(.*?)```", PAGE.read_text(), re.DOTALL)
SHOT = "v0:1"


@pytest.fixture(scope="module")
def collection(rig, new_collection, tmp_path_factory):
    labels = tmp_path_factory.mktemp("labels") / "labels.csv"
    labels.write_text("shot,concept,weight\nv0:1,boat,1\nv1:2,boat,0.5\nv1:2,sky,1\n")
    with new_collection() as collection:
        collection.admin.restore(rig.backup)
        collection.import_concepts("given", labels)
        yield collection


@pytest.fixture(scope="module")
def ask(collection):
    password = collection.admin.add_analyst("cook")
    with psycopg.connect(login_url(collection.database.url, user="cook", password=password)) as analyst:
        analyst.autocommit = True
        yield lambda query: analyst.execute(query.replace("road_trip:1", SHOT)).fetchall()


def edges(collection, graph, least=0):
    names, found = collection.edges(graph)
    triples = zip(found.src, found.dst, found.weight.tolist(), strict=True)
    return {(names[src], names[dst]): weight for src, dst, weight in triples if weight >= least}


def neighbours(collection, _):
    links = edges(collection, "projection").items()
    return [("out", b, w) for (a, b), w in links if a == SHOT] + [
        ("in", a, w) for (a, b), w in links if b == SHOT
    ]


def hubs(collection, _):
    return Counter(dst for _, dst in edges(collection, "avgkf", 0.5)).items()


def pairs(collection, _):
    look, talk = edges(collection, "3kf"), edges(collection, "speech")
    return [(*pair, look[pair], talk[pair]) for pair in look.keys() & talk.keys()]


def reuse(collection, _):
    reused = {(src, dst.partition(":")[0]) for src, dst in edges(collection, "projection", 0.7)}
    counts = Counter((src.partition(":")[0], video) for src, video in reused)
    return [(one, other, shots, shots * 0.6) for (one, other), shots in counts.items() if one != other]


def paths(collection, _):
    links, best = edges(collection, "projection", 0.5), {SHOT: 1.0}
    for _ in range(3):
        for dst, strength in [(pair[1], best[pair[0]] * links[pair]) for pair in links if pair[0] in best]:
            best[dst] = max(best.get(dst, 0), strength)
    return [(shot, strength) for shot, strength in best.items() if shot != SHOT]


def nearest(_, ask):
    query = """SELECT name, vector::real[] FROM ssg.features JOIN ssg.shots ON id = shot
               WHERE feature = 'mean_frame'"""
    vectors = {name: np.array(vector) for name, vector in ask(query)}
    own = vectors.pop(SHOT)
    return sorted(((name, np.abs(row - own).sum()) for name, row in vectors.items()), key=lambda row: row[1])[
        :10
    ]


def propagated(collection, ask):
    ((rank,),) = ask("SELECT ts_rank('storm:1', 'storm'::tsquery)")
    said = {shot.name: rank for shot in collection.shots() if "storm" in shot.words}
    return collection.propagate({"topic": said}, "avgkf")["topic"].items()


def spoken(collection, _):
    return [
        (shot.video, shot.name, word.start)
        for shot in collection.shots()
        for word in collection.words(shot.video)
        if word.text == "harbour" and shot.start <= (word.start + word.end) / 2 < shot.end
    ]


def screen_time(*_):
    return [("boat", 2, 1.2), ("sky", 1, 0.6)]


def pace(collection, _):
    lengths = {
        v.name: [shot.end - shot.start for shot in collection.shots(v.name)] for v in collection.videos()
    }
    return [(name, median(each), 0) for name, each in lengths.items()]


def about(value):
    return value if isinstance(value, str) else pytest.approx(value, rel=1e-4)


ANSWERS = [neighbours, hubs, pairs, reuse, paths, nearest, propagated, spoken, screen_time, pace]


@pytest.mark.parametrize(
    ("query", "answer"), list(zip(QUERIES, ANSWERS, strict=True)), ids=[a.__name__ for a in ANSWERS]
)
def test_a_query_answers_its_question(collection, ask, query, answer):
    expected = sorted(answer(collection, ask))
    found = sorted(row[: len(expected[0])] for row in ask(query))
    assert found == [tuple(map(about, row)) for row in expected]
