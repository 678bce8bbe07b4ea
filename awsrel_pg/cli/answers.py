"""The one way in which a command gives an answer. JSON and CSV hold the stored function's rows as they are."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated

import typer

from awsrel_pg.cli.findings import FOUND, AnswerT, Findings
from awsrel_pg.cli.option_sets import OptionSet
from awsrel_pg.cli.options import Format, FormatOption
from awsrel_pg.cli.output import print_json, print_notes, print_rows
from awsrel_pg.cli.terminal import say
from awsrel_pg.errors import Refused

WithNotesOption = Annotated[
    bool,
    typer.Option("--with-notes", help="Print one JSON object with the rows, notes and sync time, or with the error."),
]


@dataclass(frozen=True)
class Output:
    format: Format = Format.table
    with_notes: bool = False

    def give(self, answer: AnswerT, for_people: Callable[[AnswerT], None], findings: Findings | None = None) -> None:
        """Prints the answer and its notes, and exits 4 if --check found something."""
        shown = findings.without_accepted(answer) if findings else answer
        if self.with_notes:
            print_json({field.name: getattr(shown, field.name) for field in fields(shown) if field.name != "columns"})
        else:
            if self.format is not Format.table:
                print_rows(shown.rows, shown.columns, self.format)
            elif answer.rows and not shown.rows:  # the command's own words for an empty answer would be untrue
                say("The baseline accepts everything that was found.")
            else:
                for_people(shown)
            print_notes(shown.notes)
        if findings and findings.fail(shown):
            raise typer.Exit(FOUND)


def _output(output_format: FormatOption = Format.table, with_notes: WithNotesOption = False) -> Output:
    if with_notes and output_format is Format.csv:
        raise Refused("--with-notes prints JSON, so it cannot be used with --format csv.")
    return Output(output_format, with_notes)


OutputOptions = Annotated[Output, OptionSet(_output)]
