"""A decoded frame as a player shows it: deinterlaced, with square pixels, upright and in screen colours."""

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from ssgdb.api import Array, Picture
from ssgdb.media.colour import is_wide, settle_matrix, to_rgb
from ssgdb.media.stills import Still, fitted, still

Size = tuple[int, int]


class Renderer:
    """For one video, whose first frame gives the orientation. Sizes are upright throughout."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame) -> None:
        self._codec = stream.codec_context
        self._first_aspect = self._codec.sample_aspect_ratio
        self._header_aspect = stream.sample_aspect_ratio
        self._coded: Size = (0, 0)
        self._size: Size = (0, 0)
        self._scaler, self._converter = VideoReformatter(), VideoReformatter()
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self.sideways = abs(b) > abs(a)
        self.mirrored, self.flipped = (c < 0, b < 0) if self.sideways else (a < 0, d < 0)

    def size(self, frame: av.VideoFrame) -> Size:
        """The frame's size on screen. Ask as it leaves the decoder, which alone knows its pixels' shape."""
        if frame.key_frame or (frame.width, frame.height) != self._coded:
            self._coded = (frame.width, frame.height)
            current = self._codec.sample_aspect_ratio
            aspect = (self._header_aspect if current == self._first_aspect else current) or 1
            width = max(1, round(frame.width * aspect)) if 0.1 < aspect < 10 else frame.width
            self._size = self._turned((width, frame.height))
        return self._size

    def scaled(self, frame: av.VideoFrame, size: Size) -> av.VideoFrame:
        """The frame at that size and progressive, though not yet turned."""
        settle_matrix(frame)
        if frame.interlaced_frame and frame.height > 3:
            frame = _one_field(frame)
        layout = "rgb24" if frame.format.has_palette or frame.format.is_bayer else None
        width, height = self._turned(size)
        return self._scaler.reformat(
            frame, width, height, layout, interpolation=Interpolation.AREA, threads=1
        )

    def shows_as_is(self, scaled: av.VideoFrame) -> bool:
        """Whether `picture` would do no more than convert it to RGB."""
        return not (self.sideways or self.mirrored or self.flipped or is_wide(scaled))

    def upright(self, pixels: Array) -> Array:
        pixels = pixels.swapaxes(0, 1) if self.sideways else pixels
        return np.ascontiguousarray(pixels[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1])

    def picture(self, scaled: av.VideoFrame) -> Picture:
        return self.upright(to_rgb(scaled, self._converter))

    def still(self, frame: av.VideoFrame, size: Size) -> Still:
        """The keyframe for a frame of that size on screen, which may have been `scaled` to fit already."""
        return still(self.picture(self.scaled(frame, fitted(*size))), size)

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.sideways else size


def _one_field(frame: av.VideoFrame) -> av.VideoFrame:
    """Every other line, which is one moment in time and so has no combing."""
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1000:"
        f"colorspace={frame.colorspace}:range={frame.color_range}",
    )
    graph.link_nodes(source, graph.add("field"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()
