"""Opening the files that a command was asked to write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from awsrel_pg.errors import AwsrelError, Refused


def require_writable(path: Path, *, directory: bool = False) -> None:
    """Refuses before the work, rather than after it."""
    if not path.parent.is_dir():
        raise Refused(f"Cannot write {path}: there is no directory {path.parent}. Create it, or choose another path.")
    if path.exists() and path.is_dir() != directory:
        raise Refused(f"Cannot write {path}: it is {'not ' if directory else ''}a directory. Choose another path.")


@contextmanager
def created(path: Path) -> Iterator[TextIO]:
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
    except OSError as error:
        raise AwsrelError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
