"""--check, --baseline and --with-notes, on answers made by hand."""

import json
from datetime import UTC, datetime
from ipaddress import ip_network

import pytest
import typer

from awsrel_pg import Answer, Refused
from awsrel_pg.cli.answers import Output
from awsrel_pg.cli.findings import Findings, read_baseline
from awsrel_pg.cli.options import Format

SSH = {"identifier": "i-1", "cq_id": "a", "port": 22, "sources": [ip_network("0.0.0.0/0")], "sure": True}
WEB = SSH | {"port": 443, "sure": False}
KEY = ("identifier", "port", "sources")


def answer(*rows, **more):
    return Answer(list(rows), list(SSH), ["A note."], **more)


def exit_code(given, baseline=None, output=None, **meaning):
    findings = Findings(True, baseline, read_baseline(baseline)[0] if baseline else []).keyed_by(*KEY, **meaning)
    try:
        (output or Output()).give(given, lambda shown: print([row["port"] for row in shown]), findings)
    except typer.Exit as stop:
        return stop.exit_code
    return 0


@pytest.fixture
def baseline(tmp_path, capsys):
    """Accepts SSH, and was written as a user would write it."""
    Output(Format.json).give(answer(SSH), print)
    (tmp_path / "accepted.json").write_text(capsys.readouterr().out)
    return tmp_path / "accepted.json"


def test_check_fails_on_a_finding_and_on_an_answer_that_is_not_whole():
    assert [exit_code(answer()), exit_code(answer(SSH)), exit_code(answer(truncated=True))] == [0, 4, 4]
    assert exit_code(answer(), incomplete=True) == 4
    assert exit_code(answer(WEB), counts=lambda row: row["sure"]) == 0


def test_a_baseline_accepts_a_finding_whose_row_has_a_new_id(baseline, capsys):
    assert exit_code(answer(SSH | {"cq_id": "b"}), baseline) == 0
    printed = capsys.readouterr()
    assert printed.out == "The baseline accepts everything that was found.\n"
    assert printed.err == f"A note.\nLeft out 1 that {baseline} accepts.\n"


def test_a_baseline_leaves_the_new_findings(baseline, capsys):
    assert (exit_code(answer(SSH, WEB), baseline), capsys.readouterr().out) == (4, "[443]\n")
    assert exit_code(answer(WEB), baseline) == 4
    assert "1 of its entries matched nothing" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_that_powershell_wrote_with_notes(baseline, encoding):
    rows = [entry | {"reason": "Une exception acceptée"} for entry in json.loads(baseline.read_text())]
    baseline.write_text(json.dumps({"rows": rows}, indent=2, ensure_ascii=False), encoding=encoding, newline="\r\n")
    assert exit_code(answer(SSH), baseline) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not JSON"),
        ("identifier,port\ni-1,22", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ('["i-1"]', "not an array of objects"),
        ('{"error": "Cannot connect"}', "not an array of objects"),
        ('[{"identifier": "i-1"}]', 'Entry 1 of the baseline .* has no "port"'),
    ],
    ids=range(6),
)
def test_a_bad_baseline_is_refused(baseline, text, message):
    baseline.write_text(text)
    with pytest.raises(Refused, match=message):
        exit_code(answer(SSH), baseline)


def test_with_notes_prints_one_object_and_nothing_else(capsys):
    given = answer(WEB, synced_at=datetime(2024, 3, 1, tzinfo=UTC), resource={"identifier": "i-1"})
    assert exit_code(given, output=Output(with_notes=True)) == 4
    printed = capsys.readouterr()
    assert (json.loads(printed.out), printed.err) == (
        {
            "rows": [WEB | {"sources": ["0.0.0.0/0"]}],
            "notes": ["A note."],
            "resource": {"identifier": "i-1"},
            "truncated": False,
            "synced_at": "2024-03-01T00:00:00+00:00",
            "account_names": {},
        },
        "",
    )
