"""Users' own shots, transcripts, features, concepts and graphs. Each is stored whole or not at all."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Connection

from ssgdb.api.catalog import stored_form
from ssgdb.api.distances import DISTANCES, unit
from ssgdb.api.errors import InputError, PluginError, UsageError
from ssgdb.api.steps import KEYFRAMES, WORDS, Feature
from ssgdb.api.values import Array, Edges, Span
from ssgdb.indexing.collection_steps import replace_graph
from ssgdb.indexing.recut import set_shots
from ssgdb.store import features, graphs, listing, shots, transcripts, videos, work
from ssgdb.store.database import raise_revision
from ssgdb.store.ledger import Ledger, read_ledger
from ssgdb.store.library import Library
from ssgdb.store.reader import Reader, shots_of
from ssgdb.store.steps import declare, declare_within
from ssgdb.store.transcripts import Transcript
from ssgdb.store.videos import listed_name


def by_video_name(
    path: Path, read: Mapping[str | None, list[Span]], name_of: Callable[[str | None], str]
) -> dict[str, list[Span]]:
    """A shot list by video name rather than by what it wrote, provided that this merges no two videos."""
    written_as: dict[str, str | None] = {}
    for written in read:
        if (other := written_as.setdefault(name_of(written), written)) != written:
            raise InputError(
                f"{path}: {other!r} and {written!r} would both be the video {name_of(written)};"
                " write each video's name as `ssgdb videos` shows it"
            )
    return {name: read[written] for name, written in written_as.items()}


def import_shots(
    library: Library, path: Path, video: str | None, fps: float | None, encoding: str | None
) -> dict[str, int]:
    """The number of shots of each video that was cut, or cut anew. One refused video stops no other."""
    from ssgdb.formats.shot_lists import read_shots, video_hint

    known = {each.name for each in declare(library.database, library.registry).ledger.videos.values()}

    def name_of(written: str | None) -> str:
        return listed_name(video or written or video_hint(path), known)

    def rate(written: str | None) -> float:
        with library.database.read() as connection:
            stored = [each.fps for each in listing.videos(connection, [name_of(written)])]
        if not (found := fps or next(iter(stored), None)):
            raise UsageError(f"{path}: it counts frames, and {name_of(written)} is not indexed; give --fps")
        return found

    read = read_shots(path, encoding, rate)
    if video and len(read) > 1:
        raise UsageError(f"{path}: it lists {len(read)} videos, and --video is for a list of one")
    listed = by_video_name(path, read, name_of)
    _check_names(library, path, listed)
    with library.database.write() as connection:
        videos.lock_names(connection)
        ids = {each.name: each.id for each in read_ledger(connection).videos.values()}
        ids |= {name: videos.add_video(connection, name, None) for name in listed if name not in ids}
        raise_revision(connection)
    changed, refusals = {}, []
    for name, spans in listed.items():
        try:
            if set_shots(library, ids[name], spans):
                changed[name] = len(spans)
        except InputError as error:
            refusals.append(str(error))
    if refusals:
        others = [f"{len(listed) - len(refusals)} other videos were imported"] * (len(refusals) < len(listed))
        raise InputError("; ".join([*refusals[:5], *others]))
    return changed


def _check_names(library: Library, path: Path, listed: Mapping[str, list[Span]]) -> None:
    """Refuse before the first write if a shot's name would be taken from another video."""
    wanted = [(name, video) for video, spans in listed.items() for _, name in shots.shot_names(video, spans)]
    with library.database.read() as connection:
        owners = listing.owners(connection, [name for name, _ in wanted])
    for name, video in wanted:
        if owners.setdefault(name, video) != video:
            raise InputError(f"{path}: the shot name {name} of {video} is taken by {owners[name]}")


def import_transcript(
    library: Library, name: str, path: Path, encoding: str | None, recording: str | None
) -> int:
    from ssgdb.formats.subtitles import read_words

    video = library.view().reader.ledger.video(name)
    if not (words := read_words(path, encoding, recording or name)):
        raise InputError(f"{path}: no spoken words found; is this a transcript?")
    with library.database.write() as connection:
        work.lock_video(connection, video.id)
        video = read_ledger(connection, [video.id]).video(name)
        transcripts.save(connection, video.id, Transcript("imported", words))
        if not (kept := transcripts.align(connection, video)) and video.shot_count:
            raise InputError(
                f"{path}: its words, from {words[0].start:g} s on, all lie outside {name}'s shots"
            )
    return kept


def import_features(library: Library, name: str, path: Path, distance: str, encoding: str | None) -> int:
    from ssgdb.formats.vectors import read_vectors

    if distance not in DISTANCES:
        raise UsageError(f"no distance is named {distance!r}; choose from {', '.join(DISTANCES)}")
    names, rows = read_vectors(path, encoding)
    if (
        distance == "cosine"
    ):  # Tiny vectors would round to nothing at half precision; their length doesn't matter.
        rows = np.where(np.abs(rows).max(axis=1, keepdims=True) < 0.01, unit(rows), rows)

    def ids_of(connection: Connection, ledger: Ledger) -> Array:
        if names is not None:
            return shots.shot_ids(connection, names, str(path))
        if len(rows) != ledger.shot_count:
            raise InputError(
                f"{path}: {len(rows):,} rows for {ledger.shot_count:,} shots; give a row for each line of"
                " `ssgdb shots`, or a CSV file that names its shots"
            )
        return shots_of(ledger.by_name)

    _import_feature(
        library, Feature(name, distance=DISTANCES[distance]), path, ids_of, rows, np.zeros(rows.shape[1])
    )
    return len(rows)


def import_concepts(library: Library, source: str, path: Path, encoding: str | None) -> int:
    from ssgdb.formats.annotations import read_concepts

    graphs.check_name("source", source)
    seen = read_concepts(path, encoding)

    def ids_of(connection: Connection, _: Ledger) -> Array:
        return shots.shot_ids(connection, seen, str(path))

    _import_feature(
        library, Feature(f"concepts.{source}", kind="sparse"), path, ids_of, list(seen.values()), {}
    )
    return len(seen)


def _import_feature(
    library: Library,
    feature: Feature,
    path: Path,
    ids_of: Callable[[Connection, Ledger], Array],
    rows: Sequence[Any] | Array,
    empty: Any,
) -> None:
    """Replace the feature in the videos that the file mentions, and keep it in the others."""
    graphs.check_name("feature", feature.name)
    registry, step = library.registry, f"import:{feature.name}"
    with library.database.write(structure=True) as connection:
        reader = declare_within(connection, library.database, registry)
        ledger = reader.ledger
        taken = {KEYFRAMES, WORDS, *registry.trainers, *ledger.features} - reader.catalog.imported.keys()
        if feature.name in taken:
            raise UsageError(f"a plugin already makes a feature named {feature.name}; choose another name")
        ids = ids_of(connection, ledger)
        row_of = dict(zip(ids.tolist(), rows, strict=True))
        mentioned = [ledger.cut[position] for position in np.unique(ledger.position(ids))]
        if others := set(ledger.having([step])) - set(mentioned):
            _check_alike(reader, feature, path, min(others).shots[:1], empty)
        stored = features.declare(connection, ledger, feature, step)
        work.want(connection, {step: (feature.distance.name, [])})
        for video in mentioned:
            given = [row_of.get(shot, empty) for shot in video.shots.tolist()]
            if feature.distance.name != "cosine" and (missing := sum(row is empty for row in given)):
                raise InputError(
                    f"{path}: {missing} shots of {video.name} have no row; give all of a video's shots"
                )
            try:
                features.write(connection, stored, video, stored_form(feature, given, len(given)))
            except PluginError as error:
                raise InputError(f"{path}: {error}") from None
        work.record(connection, step, [video.id for video in mentioned])
        declare_within(connection, library.database, registry)


def _check_alike(reader: Reader, feature: Feature, path: Path, other: Array, empty: Any) -> None:
    before = reader.catalog.feature(feature.name)
    alike = (before.kind, before.distance) == (feature.kind, feature.distance)
    if not alike or (
        feature.kind == "dense" and reader.shots(other).dense(feature.name).shape[1] != len(empty)
    ):
        raise InputError(
            f"{path}: other videos have {feature.name} with another length or distance;"
            " import it for all of them at once, or under another name"
        )


def import_graph(library: Library, name: str, path: Path, encoding: str | None) -> int:
    """A second import under a name replaces the first."""
    from ssgdb.formats.edge_files import read_edges

    graphs.check_name("graph", name)
    named = read_edges(path, encoding)
    with library.database.write(structure=True) as connection:
        ledger = declare_within(connection, library.database, library.registry).ledger
        ids = shots.shot_ids(connection, named.names, str(path))
        whole = Edges(ids[named.edges.src], ids[named.edges.dst], named.edges.weight)
        if name in ledger.graphs and ledger.graphs[name].builder is None:
            graphs.drop(connection, ledger.graphs[name])
        across = (ledger.position(whole.src) != ledger.position(whole.dst)).any()
        graph = graphs.add(
            connection, read_ledger(connection, []), name, None, "collection" if across else "video", {}
        )
        declare_within(connection, library.database, library.registry)
        replace_graph(
            connection, ledger, graph, [ledger.cut[at] for at in np.unique(ledger.position(ids))], whole
        )
    return len(whole)
