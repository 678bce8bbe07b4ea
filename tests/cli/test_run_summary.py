"""What `run` prints when it ends."""

from dataclasses import replace

from awsrel_pg import Summary
from awsrel_pg.cli.commands.run import print_summary
from awsrel_pg.cli.options import Format

SUMMARY = Summary(3000, 7000, {}, 0, 0, 3072, 0, 0, 0, unjoined_accounts=3072)


def printed(summary, capsys):
    print_summary(summary, Format.table)
    return " ".join(capsys.readouterr().out.split())


def test_edges_to_accounts_that_are_not_synced_raise_no_alarm(capsys):
    text = printed(SUMMARY, capsys)
    assert ("edges to missing rows 0 " in text, "coverage" in text) == (True, False)


def test_other_missing_targets_and_unread_views_are_reported(capsys):
    text = printed(replace(SUMMARY, unjoined=3080, ignored_views=["aws_mine"]), capsys)
    assert "edges to missing rows 8 " in text
    assert text.endswith("coverage` says which. Not read, because they are not tables: aws_mine")
