"""The twelve kinds of step, as a config spells them."""

from typing import Annotated, Literal

import msgspec

from awsrel_pg.config.plugins import Transformer
from awsrel_pg.config.validation import blaming, suggestion, validated
from awsrel_pg.errors import Refused
from awsrel_pg.transform.paths import Entry, parse_entry
from awsrel_pg.transform.table_names import parse_template

Columns = Annotated[list[str], msgspec.Meta(min_length=1)]
Unmatched = Literal["drop", "collapse", "redact"]


class Step(msgspec.Struct, kw_only=True):
    kind: str
    tables: list[str] = []

    @property
    def patterns(self) -> list[str]:
        return self.tables or ["*"]


class ColumnsStep(Step):
    columns: Columns

    def __post_init__(self) -> None:
        self.entries()

    def entries(self) -> list[Entry]:
        return [parse_entry(text, allowlist=isinstance(self, ObfuscateExcept)) for text in self.columns]


class RemoveColumns(ColumnsStep):
    pass


class ChangeCase(ColumnsStep):
    pass


class Obfuscate(ColumnsStep):
    include_sha: bool = True


class ObfuscateExcept(ColumnsStep):
    include_sha: bool = True
    unmatched: Unmatched = "drop"


class ObfuscateSensitive(Step):
    include_sha: bool = True


class AddPrimaryKeys(Step):
    columns: Columns


class AddColumn(Step):
    name: str
    value: str
    columns: list[str] = []  # CloudQuery accepts and ignores it.


class AddTimestamp(Step):
    name: str


class RenameColumn(Step):
    name: str
    value: str


class ChangeTableNames(Step):
    new_table_name_template: str

    def __post_init__(self) -> None:
        parse_template(self.new_table_name_template)


class DropRows(Step):
    columns: Columns
    value: str | None = None
    name: str = ""  # CloudQuery accepts and ignores these two.
    new_table_name_template: str = ""


HIDING = Obfuscate | ObfuscateExcept | ObfuscateSensitive | RemoveColumns
KINDS: dict[str, type[Step]] = {
    "remove_columns": RemoveColumns,
    "uppercase": ChangeCase,
    "lowercase": ChangeCase,
    "obfuscate_columns": Obfuscate,
    "obfuscate_columns_except": ObfuscateExcept,
    "obfuscate_sensitive_columns": ObfuscateSensitive,
    "add_primary_keys": AddPrimaryKeys,
    "add_column": AddColumn,
    "add_current_timestamp_column": AddTimestamp,
    "rename_column": RenameColumn,
    "change_table_names": ChangeTableNames,
    "drop_rows": DropRows,
}
FIELDS = {field for model in KINDS.values() for field in model.__struct_fields__}


def parse_steps(transformers: list[Transformer]) -> dict[str, Step]:
    """The steps in order, each under the label that messages give it."""
    steps = {}
    for transformer in transformers:
        for number, values in enumerate(transformer.transformations, 1):
            kind = values.get("kind") if isinstance(values, dict) else None
            if not isinstance(values, dict) or not isinstance(kind, str) or kind not in KINDS:
                cause = f'has the unknown kind "{kind}"' if isinstance(kind, str) else "has no kind"
                advice = suggestion(str(kind), KINDS) or f" The kinds are {', '.join(KINDS)}."
                raise Refused(f'Step {number} of "{transformer.name}" {cause}.{advice}')
            label = f'Step {number} ({kind}) of "{transformer.name}"'
            present = {key: value for key, value in values.items() if not _absent(kind, key, value)}
            with blaming(label):
                steps[label] = validated(present, KINDS[kind])
    return steps


def _absent(kind: str, key: str, value: object) -> bool:
    """For CloudQuery an empty field is no field, except that rows can be dropped for an empty string."""
    return key in FIELDS and value in (None, "", []) and (kind, key, value) != ("drop_rows", "value", "")
