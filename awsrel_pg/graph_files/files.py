"""Writing the files that a command was asked for, so that a failure leaves the old ones as they were."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from awsrel_pg.errors import AwsrelError, Refused


@dataclass(frozen=True)
class Written:
    """How many nodes and links a file holds, and the notes that say what it leaves out."""

    nodes: int
    links: int
    notes: list[str]


def require_writable(path: Path, *, directory: bool = False) -> None:
    """Refuses a path that cannot be written, so that the user hears of it before the work and not after."""
    if not os.path.isdir(path.parent):  # noqa: PTH112 (pathlib raises an error for a path that it may not search)
        raise Refused(f"Cannot write {path}: there is no directory {path.parent}. Create it, or choose another path.")
    exists = os.access(path, os.F_OK)
    if exists and path.is_dir() != directory:
        raise Refused(f"Cannot write {path}: it is {'not ' if directory else ''}a directory. Choose another path.")
    if not os.access(path if exists else path.parent, os.W_OK):
        raise Refused(f"Cannot write {path}: permission denied. Choose another path.")


@contextmanager
def replacing(*paths: Path) -> Iterator[list[TextIO]]:
    """Yields a draft of each file. The drafts take the files' places only once all of them are complete."""
    try:
        with ExitStack() as renames:
            drafts = [renames.enter_context(_draft(path)) for path in paths]
            with ExitStack() as opened:
                yield [opened.enter_context(draft.open("w", encoding="utf-8", newline="")) for draft in drafts]
    except BrokenPipeError:
        raise
    except OSError as error:
        names = " and ".join(map(str, paths))
        raise AwsrelError(f"Cannot write {names}: {error.strerror}. Choose another path.") from error


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    # A device, a pipe or an inherited descriptor such as /dev/stdout can only be written to, not replaced.
    if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
        yield path
        return
    final = path.resolve()  # A symbolic link stays one.
    final.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".awsrel-", dir=final.parent) as folder:
        draft = Path(folder, final.name)
        yield draft
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
