"""The Group Interface: a JSON API over `Collection`, and the page in `static/` that uses it."""
