"""CloudQuery connects with Go's pgx, whose connection strings take settings that libpq refuses."""

import re
from urllib.parse import quote, unquote_plus

PGX_ONLY = re.compile(r"pool_\w+|(statement|description)_cache_\w+|default_query_exec_mode")
SETTING = re.compile(r"(\w+)\s*=\s*('(?:\\.|[^'\\])*'|(?:\\.|\S)*)")


def for_libpq(dsn: str) -> str:
    """Leaves out the pool's settings, and passes `search_path` as a server option."""
    if not dsn.startswith(("postgres://", "postgresql://")):
        return SETTING.sub(_keyword_setting, dsn).strip()
    address, _, query = dsn.partition("?")
    settings = "&".join(filter(None, map(_url_setting, query.split("&"))))
    return f"{address}?{settings}" if settings else address


def _keyword_setting(setting: re.Match[str]) -> str:
    if setting[1] == "search_path":
        option = _search_path_option(setting[2].strip("'")).replace("\\", "\\\\")
        return f"options='{option}'"
    return "" if PGX_ONLY.fullmatch(setting[1]) else setting[0]


def _url_setting(setting: str) -> str:
    name, _, value = setting.partition("=")
    if name == "search_path":
        return f"options={quote(_search_path_option(unquote_plus(value)))}"
    return "" if PGX_ONLY.fullmatch(name) else setting


def _search_path_option(path: str) -> str:
    return "-csearch_path=" + path.replace(" ", "\\ ")
