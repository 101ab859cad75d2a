"""Inputs past the stated limits are refused by name, in processes that could not hold them."""

import sys

import av
import psutil
import pytest
from PIL import Image

from ssgdb.api.params import MAX_EDGES_A_SHOT
from tests.media.clips import write_frames
from tests.ops.rig import ended

CAP_BYTES = 768 << 20
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps another process's memory")


def refusal(site, *arguments):
    process = site.start(*arguments, OPENBLAS_NUM_THREADS=1, SSGDB_THREADS=1)
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    said = ended(process, 1)
    assert "Memory" not in said and "crashed" not in said
    return said


def test_a_huge_frame(site, tmp_path):
    frame = av.VideoFrame(9000, 9000, "gray")
    clip = write_frames(tmp_path / "huge.mkv", [frame], codec="ffv1", layout="gray")
    assert "limit" in refusal(site, "ingest", clip, "--only", "none")


def test_a_huge_picture(site, filled, tmp_path):
    Image.new("1", (20_000, 15_000)).save(tmp_path / "huge.png")
    said = refusal(site, "search", "--image", tmp_path / "huge.png", "--method", "lowlevel")
    assert "huge.png" in said and "million pixels" in said


def test_a_huge_text_file(site, filled, tmp_path):
    with (tmp_path / "huge.srt").open("wb") as sparse:
        sparse.truncate(8 * CAP_BYTES)
    said = refusal(site, "import", "transcript", "v0", tmp_path / "huge.srt")
    assert "huge.srt" in said and "limit" in said


def test_too_many_edges_from_one_shot(site, collection, tmp_path):
    numbers = range(1, MAX_EDGES_A_SHOT + 3)
    shots, edges = tmp_path / "shots.csv", tmp_path / "edges.csv"
    shots.write_text("video,shot,start,end\n" + "".join(f"v,{n},{n - 1},{n}\n" for n in numbers))
    edges.write_text("src,dst,weight\n" + "".join(f"v:1,v:{n},0.5\n" for n in numbers[1:]))
    collection.import_shots(shots)
    assert "limit" in refusal(site, "graph", "import", "star", edges)
