"""Reading the output of `terraform show -json`. No message here may quote the file, which holds secrets."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, TypeAlias

import msgspec
from msgspec import Struct

from awsrel_pg.errors import Refused

MAX_PLAN_BYTES = 512 * 2**20
KNOWN_ACTIONS = frozenset({"no-op", "create", "read", "update", "delete", "forget"})
ONLY_READ = ("data", "ephemeral")  # OpenTofu 1.11 lists ephemeral resources, with the action `open`.
SHOW = "Run `terraform plan -out tfplan`, then `terraform show -json tfplan > plan.json`."

PlanSource: TypeAlias = str | os.PathLike[str] | IO[bytes] | Mapping[str, Any]
Values: TypeAlias = dict[str, Any]

_INSTANCE_KEY = re.compile(r'\[(?:"(?:\\.|[^"\\])*"|\d+)\]')


class Difference(Struct):
    actions: list[str]
    before: Values | None = None
    after: Values | None = None  # It leaves out what is not known yet.
    after_unknown: Values | bool | None = None


class Change(Struct, eq=False):
    """What the plan does to one object. A deposed object shares its address with the live one."""

    address: str
    type: str
    change: Difference
    mode: str = "managed"
    provider_name: str = ""
    deposed: str | None = None

    def __post_init__(self) -> None:
        self.address = self.address.encode(errors="backslashreplace").decode()  # JSON can spell half a character.

    @property
    def before(self) -> Values:
        return self.change.before or {}

    @property
    def after(self) -> Values:
        return self.change.after or {}

    @property
    def action(self) -> str:
        """One word for the actions: `replace` if they delete and create."""
        actions = self.change.actions
        if "delete" in actions:
            return "replace" if "create" in actions else "delete"
        if not actions or not KNOWN_ACTIONS.issuperset(actions):
            return "unknown"
        return "forget" if "forget" in actions else actions[0]

    @property
    def is_aws(self) -> bool:
        """Either sign will do, since what is taken for another provider's passes the check."""
        return self.type.startswith(("aws_", "awscc_")) or self.provider_name.rpartition("/")[2] in ("aws", "awscc")

    def is_unknown(self, attribute: str) -> bool:
        unknown = self.change.after_unknown
        return unknown is True or (isinstance(unknown, dict) and unknown.get(attribute) is True)


class Deferred(Struct):
    resource_change: Change


class Block(Struct):
    """A `resource` block of the configuration."""

    address: str
    provider_config_key: str = ""
    expressions: Values | None = None


class Module(Struct):
    resources: list[Block] | None = None
    module_calls: dict[str, "ModuleCall"] | None = None


class ModuleCall(Struct):
    module: Module | None = None


class Provider(Struct):
    name: str = ""
    expressions: Values | None = None


class Configuration(Struct):
    provider_config: dict[str, Provider] | None = None
    root_module: Module | None = None


class PlanFile(Struct):
    resource_changes: list[Change] | None = None
    deferred_changes: list[Deferred] | None = None
    configuration: Configuration | None = None
    errored: bool | None = None
    complete: bool | None = None


class Plan:
    def __init__(self, file: PlanFile) -> None:
        configuration = file.configuration or Configuration()
        self.changes = [change for change in file.resource_changes or () if change.mode not in ONLY_READ]
        self.deferred = [deferred.resource_change for deferred in file.deferred_changes or ()]
        self.is_errored = file.errored is True
        self.is_incomplete = file.complete is False or bool(self.deferred)
        self.providers = configuration.provider_config or {}
        self._blocks = dict(_blocks(configuration.root_module, ""))

    def block_of(self, change: Change) -> Block | None:
        """The block that configures an object. There is none if the block was removed."""
        return self._blocks.get(_INSTANCE_KEY.sub("", change.address)) if self._blocks else None


def read_plan(source: PlanSource) -> Plan:
    """Reads a path, a binary file, or a plan that is already parsed."""
    document = source if isinstance(source, Mapping) else _parse(_read_bytes(source))
    _require_plan(document)
    try:
        return Plan(msgspec.convert(document, PlanFile))
    except msgspec.ValidationError as error:  # Its text has only types and the names of our own fields.
        raise Refused(f"The plan is not in Terraform's format: {error}. {SHOW}") from None


def _read_bytes(source: str | os.PathLike[str] | IO[bytes]) -> bytes:
    too_large = Refused(f"The plan is larger than the limit of {MAX_PLAN_BYTES >> 20} MiB.")
    if isinstance(source, str | os.PathLike):
        try:
            if Path(source).stat().st_size > MAX_PLAN_BYTES:
                raise too_large
            with Path(source).open("rb") as file:
                return _read_bytes(file)
        except OSError as error:
            # A caller may have passed the plan's text in place of its path.
            name = "" if "{" in str(source) else f" {source}"
            raise Refused(f"Cannot read the plan{name}: {error.strerror}.") from None
    data = source.read(MAX_PLAN_BYTES + 1)
    if len(data) > MAX_PLAN_BYTES:
        raise too_large
    return data


def _parse(data: bytes) -> object:
    if data.startswith(b"PK\x03\x04"):
        raise Refused("This is a binary plan. Run `terraform show -json` on it, and pass the output.")
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        why = _why_not_json(error)
    except (ValueError, RecursionError):
        why = f"The plan is not JSON text in UTF-8 or UTF-16, or is nested too deeply. {SHOW}"
    raise Refused(why)  # out here, so that no traceback holds the error that holds the text


def _why_not_json(error: json.JSONDecodeError) -> str:
    start = error.doc[:2000].lstrip()
    if not start:
        return f"The plan is empty, so the command that wrote it may have failed. {SHOW}"
    if start.startswith("{") and '"@level"' in start:
        return f"This is the log of `terraform plan -json`, which has no values. {SHOW}"
    if error.msg == "Extra data" and error.doc.startswith("{", error.pos):
        return "This holds several JSON documents, as `terragrunt run --all` prints. Pass one plan at a time."
    if start.startswith("[command]"):
        return "The wrapper of setup-terraform has added its own lines to the plan. Set `terraform_wrapper: false`."
    if not start.startswith("{") and re.search(r"Terraform|OpenTofu|Refreshing state", start):
        return f"This is a plan as text for people. {SHOW}"
    return f"The plan is not valid JSON at line {error.lineno}, column {error.colno}. {SHOW}"


def _require_plan(document: object) -> None:
    keys = document if isinstance(document, Mapping) else {}
    if "@level" in keys:
        raise Refused(f"This is the log of `terraform plan -json`, which has no values. {SHOW}")
    if "lineage" in keys or "serial" in keys:
        raise Refused(f"This is a state file, not a plan. {SHOW}")
    if not any(key in keys for key in ("planned_values", "resource_changes", "errored")):
        if "values" in keys or list(keys) == ["format_version"]:
            raise Refused(f"This is the state, which `terraform show -json` prints when given no plan file. {SHOW}")
        raise Refused(f"This JSON is not a Terraform plan. {SHOW}")
    if str(keys.get("format_version", "1")).partition(".")[0] not in ("0", "1"):
        raise Refused("The plan's format_version is not 0.x or 1.x, which are those that this awsrel-pg can read.")


def _blocks(module: Module | None, prefix: str) -> Iterator[tuple[str, Block]]:
    if module:
        for block in module.resources or ():
            yield prefix + block.address, block
        for name, call in (module.module_calls or {}).items():
            yield from _blocks(call.module, f"{prefix}module.{name}.")
