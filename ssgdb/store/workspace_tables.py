"""The tables of people's work in the browser."""

from sqlalchemy import Table

BY_SHOT: dict[str, Table] = {}
"""Tables with a `shot_id`, by what `remove` calls their rows. Cutting a video anew carries these over."""
