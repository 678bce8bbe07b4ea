"""Running the examples in the docs as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from awsrel_pg.demo.cluster import server_programs

ROOT = Path(__file__).parents[2]


def examples(page):
    """Each example's language, its code, and the output that a `text` block shows below it, if there is one."""
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"^```(console|sql|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text, re.M | re.S)


def printed(language, code, dsn, directory):
    """What the code prints on stdout. For `console` that is a transcript, with each command before its output."""
    if language == "console":
        commands = re.findall(r"^\$ (.*)", code, re.M)
        return "".join(f"$ {command}\n{_run(['sh', '-c', command], dsn, directory)}" for command in commands)
    if language == "sql":
        return _run([server_programs() / "psql", "-X", "-P", "footer=off", "-c", code, dsn], dsn, directory)
    return _run([sys.executable, "-c", code], dsn, directory)


def _run(command, dsn, directory):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"AWSREL_DSN": dsn, "COLUMNS": "110", "PATH": path, "FORCE_COLOR": ""}
    done = subprocess.run(command, env=env, cwd=directory, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return "".join(f"{line.rstrip()}\n" for line in done.stdout.rstrip().splitlines())
