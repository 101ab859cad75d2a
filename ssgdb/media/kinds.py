"""Which files count as video, by name. Light enough to import for a folder scan."""

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".f4v", ".mkv", ".webm", ".ogv", ".ogm", ".flv"}
    | {".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".m2v", ".vob", ".wtv", ".mxf", ".dv"}
    | {".avi", ".divx", ".wmv", ".asf", ".rm", ".rmvb", ".nut", ".ivf", ".y4m", ".h264", ".h265", ".hevc"}
)
"""In lower case, with the dot. A file named explicitly is judged by its content instead."""

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif"})
"""Pictures, which are indexed as one-frame videos when named explicitly."""
