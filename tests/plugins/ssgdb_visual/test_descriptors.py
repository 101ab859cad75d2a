import json

import numpy as np
import pytest
from PIL import Image

from ssgdb.api.samples import scene
from ssgdb_visual import distances, features, structure
from ssgdb_visual.edges import edge_histogram
from ssgdb_visual.grid import table
from ssgdb_visual.layout import colour_layout
from ssgdb_visual.texture import bounds, homogeneous_texture
from tests.plugins.drawn import catalog_of, videos_of


@pytest.mark.parametrize("number", range(8))
def test_descriptors_equal_the_reference_softwares(data, number):
    reference = json.loads((data / "mpeg7/xm_reference.jsonl").read_text().splitlines()[number])
    picture = np.asarray(Image.open(data / "mpeg7/images" / reference["file"]).convert("RGB"))
    assert edge_histogram(picture).tolist() == reference["ehd"]
    assert colour_layout(picture).tolist() == [reference[f"cld_{plane}"] for plane in ("y", "cb", "cr")]
    for colours in (32, 64, 128, 256):
        assert structure.colour_structure(picture, colours).tolist() == reference[f"csd{colours}"]
    if "htd" in reference:
        grey = (picture[:128, :128] @ np.array([299, 587, 114]) + 500) // 1000
        assert homogeneous_texture(grey).tolist() == reference["htd"]


@pytest.mark.parametrize("width", [8, 9, 63, 64])
def test_window_counts_equal_a_plain_loop(width):
    bins = np.random.default_rng(width).integers(0, 256, (12, width), np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(bins, (8, 8)).reshape(-1, 64)
    plain = np.bincount(np.concatenate([np.unique(window) for window in windows]), minlength=256)
    assert np.array_equal(structure._windows_holding(bins), plain)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("size", [(1, 1), (1, 640), (640, 1), (2, 3), (7, 9), (69, 71), (640, 640)])
def test_any_picture_size_is_described(size):
    noise = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    (shots,) = videos_of(catalog_of(), [[noise], [noise * 0], [noise * 0 + 255], [scene(1)]])
    for name in (
        "sketch",
        "gabor",
        "projection",
        *(each.name for each in features.MPEG7 + features.HISTOGRAMS),
    ):
        between = shots.feature(name).distance(shots.dense(name), shots.dense(name))
        assert between.diagonal() == pytest.approx(0, abs=1e-3)
        assert between[1, 3] > 0


def test_histograms_hold_each_channels_shares():
    picture = np.zeros((4, 4, 3), np.uint8)
    picture[:1], picture[1:] = (255, 0, 0), (0, 0, 128)
    rgb, hsv = ({int(at): row[at] for at in np.flatnonzero(row)} for row in features.histograms(picture))
    assert rgb == {0: 0.75, 31: 0.25, 32: 1, 64: 0.25, 80: 0.75}
    assert hsv == {0: 0.25, 21: 0.75, 63: 1, 80: 0.75, 95: 0.25}


def equation_1(a, b):
    gap = np.subtract(
        *(table("edge_levels")[np.arange(5), codes.reshape(4, 4, 5).astype(int)] for codes in (a, b))
    )
    squares = [
        gap[y : y + 2, x : x + 2].mean(axis=(0, 1)) for y, x in [(0, 0), (0, 2), (2, 0), (2, 2), (1, 1)]
    ]
    semi_global = np.vstack([gap.mean(axis=0), gap.mean(axis=1), squares])
    return np.abs(gap).sum() + 5 * np.abs(gap.mean(axis=(0, 1))).sum() + np.abs(semi_global).sum()


def equation_2(a, b):
    low, high = bounds()
    gap = np.abs(a - b) * (high - low) / 255
    channels = (gap[2:].reshape(10, 6) / table("texture_norm")).sum(axis=1)
    overall = 0.28 * gap[0] / 122.331353 + 0.22 * gap[1] / 51.314701
    return overall + channels @ [0.42, 1, 1, 0.08, 1, 0.32, 1, 1, 1, 1]


def equation_3(a, b):
    return sum(np.linalg.norm(plane) for plane in np.split(a - b, [15, 21]))


def equation_4(a, b):
    return ((np.sqrt(a) - np.sqrt(b)) ** 2).sum()


@pytest.mark.parametrize(
    ("name", "distance", "equation"),
    [
        ("edge_histogram", distances.EDGES, equation_1),
        ("homogeneous_texture", distances.TEXTURE, equation_2),
        ("colour_layout", distances.LAYOUT, equation_3),
        ("rgb_histogram", distances.CHORD, equation_4),
        ("hsv_histogram", distances.CHORD, equation_4),
        ("colour_structure", distances.STRUCTURE, lambda a, b: np.abs(a - b).sum()),
    ],
)
def test_distances_follow_the_papers_equations(name, distance, equation):
    (shots,) = videos_of(catalog_of(), [[scene(seed)] for seed in range(6)])
    rows = shots.dense(name)
    plain = np.array([[equation(a, b) for b in rows.astype(float)] for a in rows.astype(float)])
    assert shots.feature(name).distance is distance
    assert distance(rows, rows) == pytest.approx(plain, rel=0.015)
    assert np.array_equal(distance(rows[2:3], rows[1:]), distance(rows, rows)[2:3, 1:])
