"""Database URLs for people and their tools."""

from urllib.parse import quote, urlencode

from psycopg.conninfo import conninfo_to_dict


def login_url(url: str, **changes: str) -> str:
    """The URL with some parts changed, and with no password but one that is among the changes."""
    given = {name: str(value) for name, value in conninfo_to_dict(url).items() if "password" not in name}
    parts = given | changes
    login = ":".join(quote(parts.pop(name), safe="") for name in ("user", "password") if name in parts)
    server = ""
    if (host := parts.get("host")) and not set(host) & set("/,:"):  # others are safer as parameters
        server = ":".join(parts.pop(name) for name in ("host", "port") if name in parts)
    path = quote(parts.pop("dbname", ""), safe="")
    query = urlencode(parts, safe="/", quote_via=quote)
    return f"postgresql://{login and f'{login}@'}{server}/{path}{query and f'?{query}'}"
