"""What `draw` costs beside `export` of the same scope, and how that grows with the estate around it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.estate import load_copies
from benchmarks.harness import REPEATS, awsrel, database, report_growth

ACCOUNT = "111122223333"
SCOPES = {
    "an account": ["--account", ACCOUNT],
    "a neighbourhood": [f"arn:aws:lambda:us-east-1:{ACCOUNT}:function:worker"],
    "a tag": ["--tag", "Name=app", "--account", ACCOUNT],
}


def speed(server: str, estate: str, times: int) -> None:
    with database(server, like=estate) as large, database(server) as small, TemporaryDirectory() as folder:

        def seconds(dsn: str, command: str, file: str, scope: list[str]) -> float:
            return min(awsrel(dsn, command, *scope, "-o", str(Path(folder, file))).seconds for _ in range(REPEATS))

        load_copies(small, 1)
        for dsn in (small, large):
            awsrel(dsn, "run")
        for name, scope in SCOPES.items():
            drawn = seconds(large, "draw", "graph.html", scope)
            report_growth(f"draw {name}, against export", drawn, seconds(large, "export", "graph.jsonl", scope))
            report_growth(f"draw {name}, {times} copies against 1", drawn, seconds(small, "draw", "graph.html", scope))
