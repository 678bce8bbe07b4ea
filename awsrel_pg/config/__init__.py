"""CloudQuery's YAML configuration, as far as we use it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from awsrel_pg.config.plugins import Config


def load(paths: Sequence[Path]) -> "Config":
    """Reads files and directories. A part is expanded and validated only when it is asked for."""
    from awsrel_pg.config.plugins import Config  # late, so that a command without a config does not import YAML

    return Config(paths)
