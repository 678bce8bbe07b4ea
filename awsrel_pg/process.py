"""Settings for the processes that are ours alone: the command line and the workers. The library changes none."""

import gc


def collect_garbage_rarely() -> None:
    """Scans and long answers make many containers and almost no cycles, so frequent collections only cost time."""
    gc.set_threshold(1_000_000)
