"""Finding and reading configuration files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from awsrel_pg.errors import Refused

MAX_CHARACTERS = 1_000_000


def yaml_files(paths: Sequence[Path]) -> Iterator[Path]:
    """Each file, and each directory's visible YAML files in name order."""
    for path in paths:
        try:
            if not path.is_dir():
                yield path
                continue
            found = sorted(file for file in path.iterdir() if _is_yaml(file))
        except OSError as error:
            raise Refused(f"Cannot read {path}: {error.strerror}.") from error
        if not found:
            raise Refused(f"{path} holds no .yml or .yaml file. Name the directory or files of your CloudQuery config.")
        yield from found


def read_text(path: Path, limit: int = MAX_CHARACTERS) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > limit:
        raise Refused(f"{path} is longer than the limit of {limit:,} characters.")
    return text


def _is_yaml(file: Path) -> bool:
    return file.suffix in (".yml", ".yaml") and not file.name.startswith(".") and not file.is_dir()
