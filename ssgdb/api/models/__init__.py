"""The model runtime: pinned files, converted once into the user's cache folder and run without torch."""

from ssgdb.api.models.files import Model, converted

__all__ = ["Model", "converted"]
