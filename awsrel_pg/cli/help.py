"""How --help is laid out."""

import inspect
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import Any, get_args

from typer.core import TyperCommand

EXAMPLE = "Example: "
MAX_WIDTH = 120

# The options that many commands take are listed apart from a command's own.
SHARED_OPTIONS = {
    "Filters": ("--account", "--region", "--table", "--sync-group"),
    "Output": ("--format", "--with-notes", "--draw", "--check", "--baseline"),
    "Database": ("--dsn", "--config", "--schema"),
    "Logging and help": ("--log-format", "--verbose", "--help"),
}


class Group(Enum):
    """The headings under which --help lists the commands, in order."""

    BUILD = "Build the graph"
    EXPLORE = "Ask about a resource"
    REVIEW = "Review the estate"
    SECURITY = "Check network and IAM access"
    SHARE = "Draw, export and publish"
    MANAGE = "Manage the installation"


class Command(TyperCommand):
    """A command whose help lists its options under headings, with values named as in a manual page."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [parameter for parameter in self.params if parameter.param_type_name == "argument"]
        return ["[OPTIONS]", *(_value(one) if one.required else f"[{_value(one)}]" for one in arguments)]

    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        with formatter.indentation():
            for paragraph in inspect.cleandoc(self.help or "").split("\n\n"):
                formatter.write_paragraph()
                if paragraph.startswith(EXAMPLE):  # not wrapped, so that it can be pasted
                    formatter.write("".join(f"  {line}\n" for line in paragraph.splitlines()))
                else:
                    formatter.write_text(paragraph)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", "Options", *SHARED_OPTIONS)}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                sections[_section(parameter)].append((_term(parameter), record[1].removesuffix("  [required]")))
        width = max(len(term) for rows in sections.values() for term, _ in rows)
        for name, rows in sections.items():
            if rows:
                with formatter.section(name):
                    formatter.write_dl([(term.ljust(min(width, 26)), text) for term, text in rows], col_max=26)


def write_commands(formatter: Any, groups: dict[Group, Sequence[Command]]) -> None:
    """Lists each command with the first paragraph of its help, and its first example."""
    width = max(len(str(command.name)) for commands in groups.values() for command in commands)
    for group, commands in groups.items():
        with formatter.section(group.value):
            for command in commands:
                summary, _, rest = inspect.cleandoc(command.help or "").partition("\n\n")
                formatter.write_dl([(f"{command.name:<{width}}", summary)])
                if example := rest.partition(EXAMPLE)[2].partition("\n")[0]:
                    formatter.write(" " * (width + 4) + f"$ {example}\n")


def _section(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return "Arguments"
    flag = next(name for name in parameter.opts if name.startswith("--"))
    return next((name for name, options in SHARED_OPTIONS.items() if flag in options), "Options")


def _term(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return _value(parameter)
    names = ", ".join(sorted([*parameter.opts, *parameter.secondary_opts], key=len))
    return names if parameter.is_flag else f"{names} {_value(parameter)}"


def _value(parameter: Any) -> str:
    """What stands for the parameter's value: its metavar, or else a word for its type or its name."""
    if parameter.metavar:
        return str(parameter.metavar)
    annotation = parameter.type_descriptor.annotation
    (kind, *_) = get_args(annotation) or [annotation]
    if parameter.param_type_name == "argument":
        return str(parameter.name).upper() + ("" if parameter.nargs == 1 else "...")
    if isinstance(kind, type) and issubclass(kind, Enum):
        return "|".join(member.value for member in kind)
    return {int: "N", float: "N", Path: "PATH"}.get(kind, str(parameter.name).upper())
