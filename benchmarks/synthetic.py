"""Seeded videos in the shape of the first paper's collection, with no footage behind them.

Each shot is a point in 64 dimensions. Shots gather in scenes within a video, and scenes in themes across
videos. Every feature is a fixed linear image of that point with noise, so the features agree as real ones
do. Videos share a few plans (which shot lies in which scene, and where), and so their inside edges.
"""

import io
from dataclasses import dataclass
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from PIL import Image

from ssgdb import api
from ssgdb.api import Array, Edges, Rows, Span, Word
from ssgdb.api.regions import Regions
from ssgdb.propagation import spread
from ssgdb_concepts.features import WINDOWS
from ssgdb_instance.features import REGIONS

VIDEOS = 244
EDGES_A_SHOT = {"avgkf": 46.02, "3kf": 1.21, "speech": 4.67, "concepts": 13.57}
"""The paper's 21.7, 0.57, 2.2 and 6.4 million edges among 471,526 shots."""
EDGES_A_SHOT |= {"keyframe": 46, "classifier": 30, "projection": 10, "similar": 10}

_LATENT, _SCENES, _THEMES, _PLANS, _WORDS = 64, 48, 400, 4, 20_000
_SHOT_SECONDS = 3.3
# Width, middle value and deviation; the MPEG-7 codes are whole numbers.
_CODES = {
    "edge_histogram": (80, 3, 1.6),
    "colour_layout": (12, 24, 7),
    "colour_structure": (64, 50, 25),
    "homogeneous_texture": (62, 130, 25),
    "faces": (1, 0, 1),
}
_MEASURES = {
    "mean_frame": (324, 110, 35),
    "rgb_histogram": (96, 0.03, 0.012),
    "hsv_histogram": (96, 0.03, 0.012),
}


def _random(*key: int | str) -> np.random.Generator:
    return np.random.default_rng([int.from_bytes(str(part).encode()) for part in key])


def _normal(shape: tuple[int, ...], *key: int | str) -> Array:
    return _random(*key).standard_normal(shape, np.float32)


_fixed = cache(_normal)


@cache
def _token() -> bytes:
    picture = io.BytesIO()
    Image.new("RGB", (16, 9), "teal").save(picture, "JPEG", optimize=True)
    return picture.getvalue()


@dataclass(frozen=True)
class Plan:
    number: int

    @property
    def count(self) -> int:
        return 1932 + self.number % 2

    @cached_property
    def scene(self) -> Array:
        """Two scenes alternate for a while, as in a dialogue, and then the next two."""
        pair = np.arange(self.count) * (_SCENES // 2) // self.count
        return 2 * pair + _random("scene", self.number).integers(2, size=self.count)

    @cached_property
    def offset(self) -> Array:
        return 0.35 * _normal((self.count, _LATENT), "offset", self.number)

    @cached_property
    def owners(self) -> Array:
        """The shot of each keyframe: three a shot, and a fourth in every third."""
        return np.repeat(np.arange(self.count), 3 + (np.arange(self.count) % 3 == 0))

    @cache  # noqa: B019 - there are only a few plans
    def edges(self, graph: str) -> Edges:
        """The lightest edges are dropped until the graph has its size."""
        if graph == "timeline":
            src, dst = np.nonzero(np.abs(np.subtract.outer(*[np.arange(self.count)] * 2)) <= 5)
            return Edges(src, dst, 1 / np.abs(src - dst).clip(1).astype(np.float32))[src != dst]
        points = _normal((_SCENES, _LATENT), "centres", self.number)[self.scene] + self.offset
        seen = points + 0.4 * _normal(points.shape, graph, self.number)
        src, dst, distance = api.nearest(seen, api.L2, 10 if EDGES_A_SHOT[graph] <= 10 else 50)
        kept = np.sort(np.argsort(distance)[: round(EDGES_A_SHOT[graph] * self.count)])
        return Edges(src, dst, api.halving(distance, distance[kept].max()))[kept]

    @cache  # noqa: B019
    def spread(self, graph: str) -> Edges:
        return spread(self.edges(graph), self.count)


_plan = cache(Plan)


@dataclass(frozen=True)
class Video:
    number: int

    @property
    def name(self) -> str:
        return f"episode{self.number:04}"

    @property
    def plan(self) -> Plan:
        return _plan(self.number % _PLANS)

    @cached_property
    def themes(self) -> Array:
        """Each shot's theme."""
        return _random("themes", self.number).integers(_THEMES, size=_SCENES)[self.plan.scene]

    @cached_property
    def points(self) -> Array:
        scenes = 0.35 * _normal((_SCENES, _LATENT), "scenes", self.number)
        return _fixed((_THEMES, _LATENT), "themes")[self.themes] + scenes[self.plan.scene] + self.plan.offset

    @property
    def spans(self) -> list[Span]:
        return [Span(n * _SHOT_SECONDS, (n + 1) * _SHOT_SECONDS) for n in range(self.plan.count)]

    def words(self) -> list[Word]:
        """Six a shot, of Zipf's frequencies, and partly of the shot's theme."""
        random, count = _random("words", self.number), 6 * self.plan.count
        ranks = np.exp(random.random(count) * np.log(_WORDS)).astype(int)
        ranks = np.where(random.random(count) < 0.2, np.repeat(self.themes, 6) * 40 + ranks % 40, ranks)
        seconds = _SHOT_SECONDS / 6
        return [Word(f"w{rank}", n * seconds, (n + 0.8) * seconds) for n, rank in enumerate(ranks.tolist())]

    def decoded(self) -> Any:
        """What stands in for a decode: token keyframes, and mean frames."""
        counts, means = np.bincount(self.plan.owners).tolist(), self.rows(api.MEAN_FRAME)

        def keyframe(time: float) -> SimpleNamespace:
            return SimpleNamespace(time=time, blank=False, content=(0, 0, 16, 9), jpeg=_token)

        shots = [
            SimpleNamespace(
                keyframes=[keyframe(span.start + (n + 0.5) * _SHOT_SECONDS / count) for n in range(count)],
                middle=1,
                mean_frame=mean,
            )
            for span, count, mean in zip(self.spans, counts, means, strict=True)
        ]
        facts = {"width": 16, "height": 9, "fps": 25.0, "codec": "none", "has_sound": False, "loss": None}
        return SimpleNamespace(shots=shots, subtitles=[], duration=self.spans[-1].end, **facts)

    def _image(self, points: Array, width: int, name: str) -> Array:
        """Of deviation about 1, with a little noise outside the 64 dimensions."""
        image = points @ _fixed((_LATENT, width), name) / np.float32(9)
        noise = _fixed((4093, width), "noise")
        return image + np.float32(0.2) * noise[_random(name, self.number).integers(4093, size=len(points))]

    def _bags(self, regions: Regions) -> Rows:
        """A shot's regions are parts of its theme, each as seen in that shot."""
        parts = _fixed((_THEMES, regions.count, _LATENT), regions.name)[self.themes]
        points = (0.7 * parts + 0.7 * self.points[:, None]).reshape(-1, _LATENT)
        packed = regions.pack(self._image(points, regions.width, regions.name), np.arange(len(points)) % 3)
        return packed.reshape(self.plan.count, regions.count, -1)

    def rows(self, feature: api.Feature, width: int = 0) -> Rows:
        """`width` is what the real extractor gives, for a feature that has no scale of its own here."""
        name = feature.name
        for regions in (WINDOWS, REGIONS):
            if name == regions.name:
                return self._bags(regions)
        if feature.kind == "sparse":
            seen = np.argpartition(self._image(self.points, 1000, name), 8)[:, :8]
            return [{f"concept {label}": 1.0 for label in labels} for labels in seen.tolist()]
        points = self.points
        if feature.per == "keyframe":
            points = points[self.plan.owners]
            points = points + 0.15 * _normal(points.shape, "keyframes", self.number)
        if name not in _CODES | _MEASURES:
            image = self._image(points, width, name)
            return api.unit(image) if feature.distance is api.COSINE else image
        width, middle, deviation = (_CODES | _MEASURES)[name]
        values = (middle + deviation * self._image(points, width, name)).clip(0, 255)
        return np.rint(values.clip(0, 7 if name == "edge_histogram" else 255)) if name in _CODES else values
