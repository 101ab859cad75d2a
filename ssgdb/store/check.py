"""Verifying the rules that every collection keeps, above all those that no constraint holds.

Work that is missing or stale breaks no rule: `status` shows it and `build` does it.
"""

from typing import NamedTuple

from sqlalchemy import text

from ssgdb.store.database import Database


class Breach(NamedTuple):
    rule: str
    cases: int
    example: str


_EDGE_ROWS = """
    SELECT g.name || ' from ' || s.name
    FROM ssgdb.edges e JOIN ssgdb.graphs g ON g.id = e.graph_id JOIN ssgdb.shots s ON s.id = e.src
    JOIN ssgdb.videos v ON v.id = s.video_id WHERE
"""
_INSIDE = "(v.first_shot <= ALL(e.dst) AND v.first_shot + v.shot_count > ALL(e.dst))"
_RECORDED = "EXISTS (SELECT FROM ssgdb.work w WHERE w.video_id = s.video_id AND w.step = {})"
_SHOT_COLUMNS = {
    "keyframes": "shot_id",
    "speech": "shot_id",
    "feature_values": "shot_id",
    "edges": "src",
    "spread": "src",
    "repairs": "src",
}

# Each rule's query names the things that break it.
RULES = {
    "the collection has one id, and no output is newer than its revision": """
        SELECT 'the collection' WHERE (SELECT count(*) FROM ssgdb.collection) <> 1
        UNION ALL SELECT step FROM ssgdb.work, ssgdb.collection WHERE serial > revision""",
    "a video's shots are numbered from 1, with consecutive ids that will not be given again": """
        SELECT v.name FROM ssgdb.videos v LEFT JOIN ssgdb.shots s ON s.video_id = v.id GROUP BY v.id
        HAVING count(s.id) <> v.shot_count OR max(s.id) > (SELECT max(last_shot) FROM ssgdb.collection)
            OR bool_or(s.id <> v.first_shot + s.number - 1 OR s.number NOT BETWEEN 1 AND v.shot_count)""",
    "shots have finite times from 0, in order": """
        SELECT name FROM (
            SELECT *, lag(start_s, 1, 0) OVER (PARTITION BY video_id ORDER BY id) AS earlier FROM ssgdb.shots
        ) s WHERE NOT (start_s >= earlier AND end_s < 'infinity')""",
    "a removed video stays removed": "SELECT v.name FROM ssgdb.videos v JOIN ssgdb.removed USING (digest)",
    "a shot has keyframes exactly when its video is recorded as decoded": f"""
        SELECT s.name FROM ssgdb.shots s WHERE {_RECORDED.format("'keyframes'")}
            <> EXISTS (SELECT FROM ssgdb.keyframes k WHERE k.shot_id = s.id AND k.number = s.middle)""",
    "a shot's keyframes are JPEGs, numbered from 0": r"""
        SELECT s.name FROM ssgdb.keyframes k JOIN ssgdb.shots s ON s.id = k.shot_id GROUP BY s.id
        HAVING max(k.number) + 1 <> count(*) OR bool_or(substr(k.jpeg, 1, 2) <> '\xffd8')""",
    **{
        f"the rows of {table} belong to shots that exist": f"""
            SELECT 'shot id ' || x.{column} FROM ssgdb.{table} x
            WHERE NOT EXISTS (SELECT FROM ssgdb.shots s WHERE s.id = x.{column})"""
        for table, column in _SHOT_COLUMNS.items()
    },
    "edges belong to graphs that exist": """
        SELECT 'graph id ' || graph_id FROM (
            SELECT graph_id FROM ssgdb.edges UNION SELECT graph_id FROM ssgdb.spread
        ) e WHERE graph_id NOT IN (SELECT id FROM ssgdb.graphs)""",
    "a feature's values are stored together with the record of their step": f"""
        SELECT coalesce(f.name, 'feature id ' || x.feature_id) || ' of ' || s.name
        FROM ssgdb.feature_values x JOIN ssgdb.shots s ON s.id = x.shot_id
        LEFT JOIN ssgdb.features f ON f.id = x.feature_id WHERE NOT {_RECORDED.format("f.step")}""",
    # Zero vectors, such as a blank shot's, are not stored under the cosine distance.
    "a dense feature recorded as done has values": """
        SELECT f.name || ' of ' || v.name
        FROM ssgdb.features f JOIN ssgdb.steps p ON p.name = f.step
        JOIN ssgdb.work w ON (w.step, w.fingerprint) = (p.name, p.fingerprint)
        JOIN ssgdb.videos v ON v.id = w.video_id
        WHERE f.kind = 'dense' AND CASE f.distance WHEN 'cosine' THEN 1 ELSE v.shot_count END > (
            SELECT count(DISTINCT x.shot_id) FROM ssgdb.feature_values x
            WHERE x.feature_id = f.id
              AND x.shot_id >= v.first_shot AND x.shot_id < v.first_shot + v.shot_count
        )""",
    "a built graph's edges are stored together with the record of their step": f"""{_EDGE_ROWS}
        g.builder IS NOT NULL AND NOT e.across AND NOT {_RECORDED.format("'graph:' || g.name")}""",
    "an edge has a finite weight above 0 and at most 1": f"""{_EDGE_ROWS}
        cardinality(e.weight) <> cardinality(e.dst)
        OR (0 < ALL(e.weight) AND 1 >= ALL(e.weight)) IS NOT TRUE""",
    "an edge joins two different shots": f"{_EDGE_ROWS} e.src = ANY(e.dst)",
    "an edge has no twin": f"""{_EDGE_ROWS}
        cardinality(e.dst) <> (SELECT count(DISTINCT d) FROM unnest(e.dst) AS d)""",
    "an edge inside a video leads to a shot of that video": f"{_EDGE_ROWS} NOT e.across AND NOT {_INSIDE}",
    "an edge across videos leads to a shot of another video, in a graph over the collection": f"""{_EDGE_ROWS}
        e.across AND (g.scope <> 'collection' OR cardinality(e.dst) <> (
            SELECT count(*) FROM unnest(e.dst) AS u(id) JOIN ssgdb.shots d USING (id) WHERE d.video_id <> v.id
        ))""",
    "a blank shot has no visual edge": f"""
        WITH RECURSIVE visual(step) AS (
            SELECT 'keyframes' COLLATE "default"
            UNION SELECT p.name FROM ssgdb.steps p, visual
                  WHERE visual.step = ANY(p.needs) AND p.name !~ '^trainer:'
        )
        {_EDGE_ROWS} (s.video_id, 'graph:' || g.name) IN (
            SELECT w.video_id, w.step FROM ssgdb.work w JOIN visual USING (step)
            JOIN ssgdb.steps p ON (p.name, p.fingerprint) = (w.step, w.fingerprint)
        ) AND (s.blank OR EXISTS (
            SELECT FROM unnest(e.dst) AS d WHERE d IN (SELECT id FROM ssgdb.shots WHERE blank)
        ))""",
}


def check(database: Database) -> list[Breach]:
    """The rules that are broken. All are checked at one moment, so others may go on working."""
    breaches = []
    with database.snapshot() as connection:
        for rule, query in RULES.items():
            counted = text(f"SELECT count(*), min(what) FROM ({query}) AS breach(what)")
            cases, example = connection.execute(counted).one()
            if cases:
                breaches.append(Breach(rule, cases, example))
    return breaches
