"""How often a list names one resource, as a route table does with two routes to one gateway.

The list gives one edge however often that is. `plan` needs the count to tell whether a plan removes the last entry.
"""

import re
from collections import Counter

from awsrel_pg.analyses.facts import Analysis, Facts, FactTable, Reader, SyncedRow
from awsrel_pg.analyses.terraform.catalog import counted_lists

REPEATS = FactTable("awsrel_repeats", ("list_column", "named", "times"))

_ids_in = re.compile(r'(?:Id|Arn)": ?"(arn:[^"\\]+|[a-z][a-z-]*-[0-9a-f]{8,17})"').findall


def _read(row: SyncedRow, facts: Facts) -> None:
    for column in counted_lists()[row.table]:
        for named, times in Counter(_ids_in(row.text(column) or "")).items():
            if times > 1:
                facts.add(REPEATS, column, named, times)


def _readers() -> list[Reader]:
    return [Reader(table, (), _read, optional=columns, keeps_rest=True) for table, columns in counted_lists().items()]


ANALYSIS = Analysis("repeats", (REPEATS,), _readers)
