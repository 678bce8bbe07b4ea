"""CloudQuery's globs, in which only `*` is special."""

import fnmatch
import re
from collections.abc import Callable, Iterable


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Returns a test of whether a whole name matches any of the patterns."""
    translated = [fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)) for pattern in patterns]
    if not translated:
        return lambda _name: False
    match = re.compile("|".join(translated)).match
    return lambda name: match(name) is not None
