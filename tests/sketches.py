"""Collections with shots but no video files, from small text files."""

import csv


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header.split(","), *rows])
    return path


def add_shots(collection, folder, counts, seconds=2):
    """`counts` has the number of shots of each video."""
    rows = [(v, n + 1, n * seconds, (n + 1) * seconds) for v, count in counts.items() for n in range(count)]
    return collection.import_shots(write_csv(folder / "shots.csv", "video,shot,start,end", rows))


def add_vectors(collection, folder, name, vectors, distance="cosine"):
    """`vectors` has a matrix for each video."""
    rows = [(f"{video}:{n}", *row) for video, matrix in vectors.items() for n, row in enumerate(matrix, 1)]
    header = ",".join(["shot", *(f"x{n}" for n in range(len(rows[0]) - 1))])
    collection.import_features(name, write_csv(folder / "vectors.csv", header, rows), distance=distance)


def add_graph(collection, folder, name, edges):
    collection.import_graph(name, write_csv(folder / "edges.csv", "src,dst,weight", edges))


def write_srt(path, cues):
    def stamp(time):
        return f"00:{int(time // 60):02}:{time % 60:06.3f}".replace(".", ",")

    blocks = (
        f"{n}\n{stamp(start)} --> {stamp(end)}\n{text}\n" for n, (start, end, text) in enumerate(cues, 1)
    )
    path.write_text("\n".join(blocks), encoding="utf-8")
    return path


def all_edges(collection):
    """Every edge, by names."""
    query = """SELECT e.graph, a.name, b.name, e.weight FROM ssg.edges e
               LEFT JOIN ssg.shots a ON a.id = e.src LEFT JOIN ssg.shots b ON b.id = e.dst"""
    rows = collection.sql(query).rows
    edges = {row[:3]: row[3] for row in rows}
    assert len(edges) == len(rows), "an edge has a twin"
    return edges


def serials(collection):
    query = "SELECT v.name, w.step, w.serial FROM ssgdb.work w JOIN ssgdb.videos v ON v.id = w.video_id"
    return {(video, step): serial for video, step, serial in collection.sql(query).rows}


def redone(collection, before):
    """The (video, step) pairs that were written since `serials` gave `before`."""
    return {key for key, serial in serials(collection).items() if before.get(key) != serial}
