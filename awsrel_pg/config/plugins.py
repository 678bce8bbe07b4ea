"""The destinations and transformers that a CloudQuery config declares."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import yaml
from psycopg.conninfo import make_conninfo

from awsrel_pg.config import nodes
from awsrel_pg.config.files import read_text, yaml_files
from awsrel_pg.config.placeholders import Expander, mask
from awsrel_pg.config.validation import Model, blaming, check_keys, suggestion, validated
from awsrel_pg.db.connection_strings import libpq_settings
from awsrel_pg.errors import AwsrelError, Refused

KINDS = ("source", "destination", "transformer")
TRANSFORMER_KEYS = ("name", "path", "registry", "version", "docker_registry_auth_token", "spec")
TOKEN_SETTINGS = ("aws_iam_auth", "lakebase")  # with these, CloudQuery makes a password for each connection
USUAL_INDENT = 6
HUB_PATH = re.compile(r"(?:docker\.cloudquery\.io/)?cloudquery/(\w+)(?::.*)?")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plugin:
    place: str
    fields: dict[str, yaml.Node]

    def mentions(self, word: str) -> bool:
        """Whether the path or name has the word. A plugin that runs from a local build has a path of its own."""
        return any(word in str(self.fields[key].value) for key in ("path", "name") if key in self.fields)

    def has_setting(self, *keys: str) -> bool:
        spec = self.fields.get("spec")
        return isinstance(spec, yaml.MappingNode) and not nodes.fields(spec).keys().isdisjoint(keys)

    @property
    def is_postgresql(self) -> bool:
        """A plugin from CloudQuery's hub says what it is in its path. For any other, the name counts too."""
        if "path" in self.fields and (hub := HUB_PATH.fullmatch(str(self.fields["path"].value))):
            return hub[1] == "postgresql"
        return self.mentions("postgres") and self.has_setting("connection_string")

    @property
    def is_relationships(self) -> bool:
        named = self.mentions("relationship") and not self.mentions("/basic")
        return not self.has_setting("transformations") and (named or self.has_setting("skip_tables", "skip_columns"))


@dataclass(frozen=True)
class Transformer:
    """A basic transformer, with its steps still unchecked."""

    name: str
    place: str
    transformations: list[object]
    empty_placeholders: list[str]  # those in the steps that gave no value, as they were written
    indent: int  # the column of the steps' dashes, for printing a step that the user can paste


class Identity(msgspec.Struct):
    name: str
    path: str


class Attached(msgspec.Struct):
    transformers: list[str] = []


class Address(msgspec.Struct):
    connection_string: str


class RelationshipsSpec(msgspec.Struct):
    skip_tables: list[str] = []
    skip_columns: list[str] = []


class BasicSpec(msgspec.Struct):
    transformations: list[object]


class Config:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._expander = Expander()
        self._plugins: dict[str, list[Plugin]] = {kind: [] for kind in KINDS}
        with self.concealing():
            for file in yaml_files(paths):
                for document in nodes.parse(mask(read_text(file)), str(file)):
                    self._add(document)

    @property
    def has_postgresql(self) -> bool:
        return bool(self._postgresql)

    def connection_string(self) -> str:
        """The PostgreSQL destination's, in a form that libpq takes."""
        with self.concealing():
            found = {self._address(destination) for destination in self._postgresql}
        if not found or found == {""}:
            raise Refused("The config has no PostgreSQL destination with a connection_string. Add it, or pass --dsn.")
        if len(found) > 1:
            places = "; ".join(destination.place for destination in self._postgresql)
            raise Refused(f"The config has PostgreSQL destinations that differ ({places}). Choose one with --dsn.")
        return found.pop()

    @property
    def skip_tables(self) -> tuple[str, ...]:
        return tuple(pattern for spec in self._relationships for pattern in spec.skip_tables)

    @property
    def skip_columns(self) -> tuple[str, ...]:
        return tuple(pattern for spec in self._relationships for pattern in spec.skip_columns)

    def basic_transformers(self) -> tuple[list[Transformer], list[str]]:
        """The transformers to run, in the order of their documents, and the names of those left out."""
        with self.concealing():
            declared = {name: plugin for name, plugin in self._transformers.items() if not plugin.is_relationships}
            chosen = self._in_use(declared)
            return [self._basic(name, declared[name]) for name in chosen], [n for n in declared if n not in chosen]

    def conceal(self, message: str) -> str:
        """Puts the placeholder back wherever a message quotes a substituted value."""
        return self._expander.conceal(message)

    @contextmanager
    def concealing(self) -> Iterator[None]:
        try:
            yield
        except AwsrelError as error:
            error.args = (self.conceal(str(error)),)
            raise

    def _add(self, document: yaml.Node) -> None:
        place, fields = nodes.place(document), nodes.fields(document)
        with blaming(place):
            check_keys(fields, ("kind", "spec"))
        if len(fields) < 2:
            raise Refused(f"{place}: a document needs both kind and spec.")
        kind = self._expander.value(fields["kind"])
        if kind not in KINDS:
            raise Refused(f"{place}: kind must be source, destination or transformer.{suggestion(str(kind), KINDS)}")
        if kind != "source":
            self._plugins[str(kind)].append(Plugin(place, nodes.fields(fields["spec"])))

    def _read(self, fields: dict[str, yaml.Node], model: type[Model], place: str) -> Model:
        """Expands only the model's fields."""
        values = {key: self._expander.value(fields[key]) for key in model.__struct_fields__ if key in fields}
        with blaming(place):
            return validated(values, model)

    def _spec(self, plugin: Plugin, model: type[Model]) -> Model:
        values = self._expander.value(plugin.fields["spec"]) if "spec" in plugin.fields else None
        with blaming(plugin.place):
            return validated(values, model)

    @property
    def _postgresql(self) -> list[Plugin]:
        return [plugin for plugin in self._plugins["destination"] if plugin.is_postgresql]

    def _address(self, destination: Plugin) -> str:
        fields = nodes.fields(destination.fields["spec"]) if "spec" in destination.fields else {}
        written = self._read(fields, Address, destination.place).connection_string
        with blaming(destination.place):
            settings = libpq_settings(written, as_pgx=True)
        for setting in TOKEN_SETTINGS:
            if setting in fields and not nodes.is_null(fields[setting]) and "PGPASSWORD" not in os.environ:
                logger.warning(
                    "%s: %s is not applied, because awsrel-pg makes no tokens. "
                    "Put a token or a password in PGPASSWORD, or pass --dsn for another user.",
                    destination.place,
                    setting,
                    extra={"event": "config_warning"},
                )
        return make_conninfo("", **dict(sorted(settings.items())))

    @cached_property
    def _transformers(self) -> dict[str, Plugin]:
        by_name: dict[str, Plugin] = {}
        for plugin in self._plugins["transformer"]:
            with blaming(plugin.place):
                check_keys(plugin.fields, TRANSFORMER_KEYS)
            name = self._read(plugin.fields, Identity, plugin.place).name
            if by_name.setdefault(name, plugin) is not plugin:
                raise Refused(f'{plugin.place}: the transformer name "{name}" is taken, in {by_name[name].place}.')
        return by_name

    @cached_property
    def _relationships(self) -> list[RelationshipsSpec]:
        with self.concealing():
            declared = {name: plugin for name, plugin in self._transformers.items() if plugin.is_relationships}
            return [self._spec(declared[name], RelationshipsSpec) for name in self._in_use(declared)]

    def _in_use(self, declared: dict[str, Plugin]) -> list[str]:
        """Those that a destination names; all of them if none is named."""
        named: set[str] = set()
        for destination in self._plugins["destination"] if declared else []:
            for name in self._read(destination.fields, Attached, destination.place).transformers:
                if name not in self._transformers:
                    advice = suggestion(name, self._transformers) or " Pass the file that declares it."
                    raise Refused(f'{destination.place}: there is no transformer "{name}".{advice}')
                named.add(name)
        return [name for name in declared if name in named] or list(declared)

    def _basic(self, name: str, plugin: Plugin) -> Transformer:
        if not plugin.mentions("basic") and not plugin.has_setting("transformations"):
            raise Refused(f'{plugin.place}: "{name}" is not cloudquery/basic, so it cannot be applied. Leave it out.')
        earlier = len(self._expander.empty)
        steps = self._spec(plugin, BasicSpec).transformations
        return Transformer(name, plugin.place, steps, self._expander.empty[earlier:], _indent(plugin.fields["spec"]))


def _indent(spec: yaml.Node) -> int:
    steps = nodes.fields(spec)["transformations"] if isinstance(spec, yaml.MappingNode) else None
    return steps.start_mark.column if isinstance(steps, yaml.SequenceNode) and not steps.flow_style else USUAL_INDENT
