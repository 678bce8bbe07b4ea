"""What tests of several features share."""

import os
import subprocess
import sys
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"


def cli(*arguments, env=None, **options):
    """Runs the command line in its own process, as a user would."""
    command = [sys.executable, "-m", "awsrel_pg", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), check=False, **options)
