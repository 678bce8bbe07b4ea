"""A JSON path that the run skips is not stored, and what depends on it is not answered with confidence."""

import psycopg

import awsrel_pg
from tests.analyses.access.estate import OUTSIDER, REGION, Estate, allow, aws, verdicts

HIDDEN = "hush-hush"


def stored_anywhere(connection, text):
    tables = connection.execute("select tablename from pg_tables where tablename like 'awsrel%'").fetchall()
    return [
        table
        for (table,) in tables
        if connection.execute(f"select from {table} t where strpos(t::text, %s) > 0", [text]).rowcount
    ]


def test_skipped_paths(dsn):
    estate = Estate()
    a = estate.account()
    owner = a.role(
        allow("sqs:SendMessage", when={"StringEquals": {"aws:ResourceTag/Owner": "someone"}}),
        trust=[allow("sts:AssumeRole", None, principal=aws(a.root))],
    )
    tagged, other = a.queue(tags={"Owner": HIDDEN, "env": "prod"}), a.queue(tags={"env": "prod"})
    narrowed = a.queue(allow(principal=aws(OUTSIDER), when={"StringEquals": {"aws:PrincipalTag/team": HIDDEN}}))
    plain = a.queue(allow(principal=aws(OUTSIDER)))
    interfaces = [{"PrivateIpAddresses": [{"PrivateIpAddress": "10.9.8.7"}]}]
    machine = f"arn:aws:ec2:{REGION}:{a.id}:instance/i-0aaaaaaaa"
    a.add("ec2_instances", region=REGION, arn=machine, private_ip_address="10.0.0.1", network_interfaces=interfaces)

    estate.sync(dsn)
    with psycopg.connect(dsn, autocommit=True) as connection:
        assert stored_anywhere(connection, HIDDEN) and stored_anywhere(connection, "10.9.8.7")
        assert owner not in verdicts(connection, tagged, "sqs:SendMessage")
        awsrel_pg.uninstall(dsn)
        skipped = ["tags.Owner", "aws_sqs_queues.policy.Statement[].Condition", "network_interfaces[].Private*"]
        awsrel_pg.run(dsn, skip_columns=skipped)
        assert stored_anywhere(connection, HIDDEN) == stored_anywhere(connection, "10.9.8.7") == []
        assert verdicts(connection, tagged, "sqs:SendMessage")[owner] == "conditional"
        assert owner not in verdicts(connection, other, "sqs:SendMessage")
        assert verdicts(connection, narrowed, "sqs:SendMessage", for_principal=OUTSIDER).popitem()[1] == "unknown"

    assert {row["identifier"] for row in awsrel_pg.find(dsn=dsn, tags=["env=prod"])} == {tagged, other}
    assert [row["identifier"] for row in awsrel_pg.find("10.0.0.1", dsn=dsn)] == [machine]
    shared = {(row["identifier"], row["shared_with_type"]) for row in awsrel_pg.shared(dsn)}
    assert shared == {(plain, "account"), ("aws_sqs_queues", "unknown")}
