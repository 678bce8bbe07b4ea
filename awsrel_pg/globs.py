"""CloudQuery's globs, in which only `*` is special."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from functools import lru_cache


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Returns a test of whether a whole name matches any of the patterns."""
    return _matcher(tuple(patterns))


@lru_cache(maxsize=1024)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    # A run loads hundreds of these, and most need no regular expression, which is slow to compile.
    names, starts, ends, others = set(), [], [], []
    for pattern in patterns:
        if "*" not in pattern:
            names.add(pattern)
        elif "*" not in pattern[:-1]:
            starts.append(pattern[:-1])
        elif "*" not in pattern[1:]:
            ends.append(pattern[1:])
        else:
            others.append(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)))
    prefixes, suffixes, match = tuple(starts), tuple(ends), re.compile("|".join(others) or "(?!)").match
    return lambda name: name in names or name.startswith(prefixes) or name.endswith(suffixes) or bool(match(name))
