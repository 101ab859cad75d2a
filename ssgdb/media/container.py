"""Opening a file safely, choosing its streams, and saying why it is no video."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from ssgdb.api import InputError

MAX_FRAME_PIXELS = 8192 * 8192
DECODER_OPTIONS = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}
"""A header need not tell the truth, so the decoder has a limit of its own."""

# No playlist, concat list or image sequence is here, so a file's content can't make FFmpeg open another.
# The last few hold only sound, and are let in so that the message can say so.
_DEMUXERS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,rm,dv,wtv,nut,ivf,yuv4mpegpipe,gif,apng,"
    "h264,hevc,vvc,m4v,mpegvideo,obu,mjpeg,jpeg_pipe,png_pipe,mp3,wav,flac,aac"
)
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails


def open_container(path: Path) -> InputContainer:
    _check_file(path)
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"}
    try:
        return av.open(
            f"file:{path.absolute()}",
            container_options=options,
            options=dict(DECODER_OPTIONS),
            metadata_errors="replace",
        )
    except av.FFmpegError:
        raise InputError(f"{path}: {_why_unreadable(path)}") from None


def no_frames(path: Path) -> InputError:
    return InputError(f"{path}: no frame can be decoded; is the file truncated, damaged or copy-protected?")


def _check_file(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file; give a video file")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path}: the file is empty; copy or download it again")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(512)
    if head[4:8] == b"ftyp" or head.startswith((b"\x1aE\xdf\xa3", b"RIFF")):
        return "the file is truncated or damaged, and its index can't be read; copy or download it again"
    if all(byte >= 32 or byte in b"\t\r\n" for byte in head):
        return "this is text, not a video; if it is a playlist or a link, give the video file itself"
    return "not a video in a known format; convert it to MP4 or Matroska"


def preferred(streams: Sequence[Any]) -> list[Any]:
    return sorted(streams, key=lambda stream: Disposition.default not in stream.disposition)


def footage(path: Path, container: InputContainer) -> av.VideoStream:
    """The stream that a player would show."""
    streams = [s for s in preferred(container.streams.video) if not s.disposition & _NOT_FOOTAGE]
    if not streams:
        held = "audio with cover art" if container.streams.video else "only audio"
        held = held if container.streams.audio else "no picture or sound"
        raise InputError(f"{path}: no video stream; the file holds {held}")
    video: av.VideoStream | None = next((stream for stream in streams if stream.codec_context), None)
    if video is None:
        raise InputError(f"{path}: there is no decoder for its video codec; convert it to H.264")
    if video.width * video.height > MAX_FRAME_PIXELS:
        raise InputError(
            f"{path}: its frames of {video.width}x{video.height} are over the limit of "
            f"{MAX_FRAME_PIXELS // 10**6} million pixels; scale it down"
        )
    return video
