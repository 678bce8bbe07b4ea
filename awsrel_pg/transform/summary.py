"""What a transform did, or would do."""

from dataclasses import dataclass

from awsrel_pg.transform.plan import Filter, TablePlan


@dataclass(frozen=True)
class TableSummary:
    table: str
    published_as: str
    rows: int | None  # None in a dry run
    kept: list[str]
    hidden: list[str]
    removed: list[str]
    renamed: dict[str, str]
    added: list[str]
    recased: list[str]
    rekeyed: list[str]
    rows_dropped_by: list[str]

    @classmethod
    def of(cls, plan: TablePlan, rows: int | None) -> "TableSummary":
        def affected(action: str) -> list[str]:
            changes = (change for column in plan.columns for change in column.changes)
            return list(dict.fromkeys(what for done, what in changes if done == action))

        synced = {column.origin: column for column in plan.columns if column.origin}
        return cls(
            table=plan.source.name,
            published_as=plan.name,
            rows=rows,
            kept=[name for name, column in synced.items() if all(done == "recased" for done, _ in column.changes)],
            hidden=affected("hidden"),
            removed=[*(column.origin for column in plan.removed if column.origin), *affected("removed")],
            renamed={name: column.name for name, column in synced.items() if column.name != name},
            added=[column.name for column in plan.columns if not column.origin],
            recased=affected("recased"),
            rekeyed=affected("rekeyed"),
            rows_dropped_by=list(dict.fromkeys(op.column.name for op in plan.operations if isinstance(op, Filter))),
        )


@dataclass(frozen=True)
class Summary:
    tables: list[TableSummary]
    dropped: list[str]  # earlier copies that the config no longer yields
    rekeyed: bool
    warnings: list[str]
