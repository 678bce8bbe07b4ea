"""Settings for the processes that are ours alone: the command line and the workers. The library changes none."""

import atexit
import gc
import sys


def tune_interpreter() -> None:
    # Scans and long answers make many containers and almost no cycles, so collections only cost time, even at exit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # A thread that talks to PostgreSQL needs the interpreter briefly but often, and waits this long for it each time.
    sys.setswitchinterval(0.0003)
