"""`reach` gives the verdicts of AWS's rules, and says why."""

import psycopg
import pytest

from tests.analyses.network.asking import exposed, exposed_verdict, reach
from tests.analyses.network.scenarios import CASES


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_scenario(scenarios, case):
    row = reach(scenarios, case.source, case.target, case.port, case.protocol)
    said = [f"{hop.get('id')}: {hop['detail']}" for way in (row, *row["other_ways"]) for hop in way["hops"]]
    assert row["verdict"] == case.verdict, said
    assert any(case.because in words for words in said), said
    assert bool(row["blocked_by"]) == (case.verdict == "blocked")
    assert bool(row["unknowns"]) == (case.verdict == "unknown")


def test_exposed_agrees_with_the_scenarios(scenarios):
    rows, disagreeing = exposed(scenarios), []
    for name, case in CASES.items():
        # `exposed` lists an interface under its owner, and no resource of a kind that is not modelled.
        if case.source == "internet" and case.port and not any(part in case.target for part in ("/eni-", ":sqs:")):
            identifier = reach(scenarios, "internet", case.target, case.port, case.protocol)["identifier"]
            if exposed_verdict(rows, identifier, case.port, case.protocol) != case.verdict:
                disagreeing.append(name)
    assert disagreeing == []


def test_every_setting_that_blocks_is_named(scenarios):
    row = reach(scenarios, "internet", CASES["acls-1"].target, 24)
    assert [words.partition(": ")[2] for words in row["blocked_by"]] == [
        "no inbound rule allows tcp 24 from the internet"
    ]
    row = reach(scenarios, "internet", CASES["public_addresses-12"].target, 22)
    assert [words.split()[0] for words in row["blocked_by"]] == ["address", "security", "route"]


def test_with_no_port_the_open_ones_are_listed(scenarios):
    assert reach(scenarios, "internet", CASES["protocols-1"].target, None, "all")["open_ports"] == [
        "icmp 8",
        "other 50",
    ]
    assert reach(scenarios, "internet", CASES["acls-1"].target)["open_ports"] == ["tcp 23"]
    row = reach(scenarios, "internet", CASES["cloudfront-9"].target)
    assert (row["open_ports"], row["unknown_ports"]) == (["tcp 80"], ["tcp 81-443"])


@pytest.mark.parametrize(
    ("source", "port", "protocol", "message"),
    [
        ("internet", 65536, "tcp", "A port is a number from 0 to 65535"),
        ("internet", -1, "udp", "A port is a number from 0 to 65535"),
        ("internet", 256, "icmp", "the port is the type"),
        ("internet", 22, "50", "Protocol 50 has no ports"),
        ("internet", 22, "tpc", 'There is no protocol "tpc"'),
        ("10.0.0.256", 22, "tcp", "is not an IP address"),
        ("10.0.0.0/33", 22, "tcp", "is not an IP address"),
        ("172.20.0.4", 22, "tcp", "2 resources have the address 172.20.0.4"),
        ("nothing-by-this-name", 22, "tcp", "No resource matches"),
        ("", 22, "tcp", "Name a resource"),
    ],
)
def test_bad_arguments_are_refused(scenarios, source, port, protocol, message):
    with pytest.raises(psycopg.Error, match=message) as refusal:
        reach(scenarios, source, CASES["acls-1"].target, port, protocol)
    assert refusal.value.sqlstate == "AW002"


def test_one_end_must_be_synced(scenarios):
    with pytest.raises(psycopg.Error, match="Neither the source nor the target"):
        reach(scenarios, "internet", "192.0.2.1", 22)
