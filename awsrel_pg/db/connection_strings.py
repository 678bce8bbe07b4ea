"""Connection strings. CloudQuery connects with Go's pgx, which takes some that our driver, libpq, does not."""

import os
import re
from urllib.parse import unquote

import psycopg
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict

from awsrel_pg.errors import Refused

MALFORMED = (
    "The connection string is malformed. Write it as postgresql://user:password@host:5432/database, "
    "with special characters percent-encoded, or as key=value pairs."
)
LIBPQ_SETTINGS = frozenset(option.keyword.decode() for option in pq.Conninfo.get_defaults())
# The settings of pgx's pool and caches, and those that we set ourselves. PgBouncer would refuse the latter as options.
IGNORED = re.compile(
    r"pool_\w+|(statement|description)_cache_\w+|default_query_exec_mode"
    r"|timezone|datestyle|standard_conforming_strings",
    re.IGNORECASE,
)
UNSUPPORTED = {"servicefile": "Set PGSERVICEFILE instead.", "krbspn": "Use krbsrvname instead."}

# A password may hold a question mark, unless what follows it reads as a setting.
URL = re.compile(r"(postgres(?:ql)?://)(?:((?:[^/?]|\?(?!\w+=))*)@)?([^?]*)(?:\?(.*))?", re.DOTALL)
PAIR = re.compile(r"([\w.]+)\s*+=\s*+(?:'((?:\\.|[^'\\])*+)'|(?!')((?:\\.|\S)*+))\s*", re.DOTALL | re.ASCII)


def libpq_settings(dsn: str, *, as_pgx: bool = False) -> dict[str, str]:
    """The string's settings, as libpq takes them. As in pgx, a setting that the driver does not know is the server's.

    The two drivers read a few characters differently, such as + and \\ in a password. `as_pgx` chooses between them.
    """
    url = URL.fullmatch(dsn.strip())
    given = _url_settings(url, as_pgx) if url else _keyword_settings(dsn.strip(), as_pgx)
    settings, server_options = {}, []
    for name, value in given.items():
        if name in UNSUPPORTED:
            raise Refused(f"The connection string's {name} is not supported. {UNSUPPORTED[name]}")
        if "\0" in value or not re.fullmatch(r"[\w.]+", name):
            raise Refused(MALFORMED)
        if name in LIBPQ_SETTINGS:
            settings[name] = value
        elif not IGNORED.fullmatch(name):
            server_options.append(f"-c{name}=" + re.sub(r"[\s\\]", r"\\\g<0>", value))
    if server_options:  # last, because for pgx they win over the same setting in `options`
        options = settings.get("options", os.environ.get("PGOPTIONS", ""))
        settings["options"] = " ".join([options, *server_options]).lstrip()
    # A bare @ or / in a URL's password spills it into the host or port, which libpq's errors quote.
    if "@" in settings.get("host", "").lstrip("@") or not re.fullmatch(r"[\d,]*", settings.get("port", "")):
        raise Refused("The connection string's host or port is malformed. Percent-encode @ and / in a password.")
    return settings


def system_roots(settings: dict[str, str]) -> dict[str, str]:
    """The settings to add so that, as in pgx, the system's root certificates are trusted if no others are given."""
    mode = settings.get("sslmode") or os.environ.get("PGSSLMODE", "")
    roots = settings.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    if roots == "system":
        mode = "verify-full"
    elif roots or not mode.startswith("verify-") or _libpq_may_find_roots(settings):
        return {}
    import ssl

    # libpq's own "system" means the paths built into psycopg's bundled OpenSSL, which need not be this machine's.
    return {"sslmode": mode, "sslrootcert": ssl.get_default_verify_paths().cafile or "system"}


def _libpq_may_find_roots(settings: dict[str, str]) -> bool:
    in_home = os.path.expanduser("~/.postgresql/root.crt")  # noqa: PTH111 (pathlib raises if there is no home)
    return "service" in settings or "PGSERVICE" in os.environ or os.access(in_home, os.F_OK)


def _url_settings(url: re.Match[str], as_pgx: bool) -> dict[str, str]:
    scheme, user, address, query = url.groups("")
    if as_pgx:
        user = user.replace("@", "%40")
    try:
        parsed = conninfo_to_dict(f"{scheme}{user}@{address}" if user else scheme + address)
    except (psycopg.ProgrammingError, UnicodeError):
        raise Refused(MALFORMED) from None  # libpq's message quotes the string, password included
    settings = {name: str(value) for name, value in parsed.items()}
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    for name, equals, value in reversed(pairs) if as_pgx else pairs:  # of two values, pgx takes the first
        if not equals:
            raise Refused(MALFORMED)
        if as_pgx or name == "options" or name not in LIBPQ_SETTINGS:
            value = value.replace("+", " ")
        _set(settings, unquote(name), unquote(value))
    return settings


def _keyword_settings(text: str, as_pgx: bool) -> dict[str, str]:
    escape = re.compile(r"\\([\\'])" if as_pgx else r"\\(.)", re.DOTALL)
    settings: dict[str, str] = {}
    position = 0
    while position < len(text):
        pair = PAIR.match(text, position)
        if not pair:
            raise Refused(MALFORMED)
        _set(settings, pair[1], escape.sub(r"\1", pair[2] or pair[3] or ""))
        position = pair.end()
    return settings


def _set(settings: dict[str, str], name: str, value: str) -> None:
    if name == "database":
        name = "dbname"
    elif (name, value) in (("ssl", "true"), ("requiressl", "1")):  # libpq's older spellings
        name, value = "sslmode", "require"
    settings[name] = value
