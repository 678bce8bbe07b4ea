"""Where the connection string comes from."""

from collections.abc import Sequence
from pathlib import Path

from awsrel_pg.config import load


def choose_dsn(dsn: str | None, config_paths: Sequence[Path]) -> str:
    """The given string, else the config's, else the empty one, with which libpq reads its PG* variables."""
    if dsn:
        return dsn
    return load(config_paths).connection_string() if config_paths else ""
