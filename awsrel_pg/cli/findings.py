"""--check and --baseline, for the questions that list findings."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from awsrel_pg.cli.option_sets import OptionSet
from awsrel_pg.cli.output import cell_text
from awsrel_pg.errors import Refused

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

AnswerT = TypeVar("AnswerT", bound="Answer")

FOUND = 4  # the exit code
MAX_BASELINE_BYTES = 256 * 2**20
HOW_TO_WRITE = "Write it by running the same command with --format json."


@dataclass(frozen=True)
class Findings:
    """What the user asked for, and what the command says a finding is."""

    check: bool
    baseline: Path | None
    accepted: Sequence[Mapping[str, Any]]
    accepted_unchecked: Sequence[Mapping[str, Any]] = ()  # what a baseline of `plan` says could not be checked
    key: Sequence[str] = ()
    counts: Callable[["Row"], bool] = bool
    incomplete: bool = False

    def keyed_by(self, *key: str, counts: Callable[["Row"], bool] = bool, incomplete: bool = False) -> "Findings":
        """Names the columns that tell one finding from another. They must last from sync to sync, unlike cq_id.

        `counts` says whether a row fails --check; by default all do. `incomplete` fails it whatever the rows are.
        """
        return replace(self, key=key, counts=counts, incomplete=incomplete)

    def without_accepted(self, answer: AnswerT) -> AnswerT:
        if self.baseline is None:
            return answer
        for number, entry in enumerate(self.accepted, 1):
            if lacking := [column for column in self.key if column not in entry]:
                raise Refused(f'Entry {number} of the baseline {self.baseline} has no "{lacking[0]}". {HOW_TO_WRITE}')
        accepted = set(map(self._key_of, self.accepted))
        keys = list(map(self._key_of, answer.rows))
        rows = [row for row, key in zip(answer.rows, keys, strict=True) if key not in accepted]
        note = f"Left out {len(answer) - len(rows):,} that {self.baseline} accepts."
        if unmatched := len(accepted.difference(keys)):
            note += f" {unmatched:,} of its entries matched nothing in this answer."
        return replace(answer, rows=rows, notes=[*answer.notes, note])

    def fail(self, answer: "Answer") -> bool:
        """Whether --check fails. An answer that was cut cannot show that there are no findings."""
        return self.check and (self.incomplete or answer.truncated or any(map(self.counts, answer.rows)))

    def _key_of(self, row: Mapping[str, Any]) -> str:
        """The key as JSON, so that a row from the database equals the same row read back from a file."""
        return json.dumps([row[column] for column in self.key], default=cell_text, sort_keys=True)


def read_baseline(path: Path) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Its rows, and what it lists as unchecked."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BASELINE_BYTES + 1)
    except OSError as error:
        raise Refused(f"Cannot read the baseline {path}: {error.strerror}. {HOW_TO_WRITE}") from None
    if len(data) > MAX_BASELINE_BYTES:
        raise Refused(f"The baseline {path} is larger than the limit of {MAX_BASELINE_BYTES >> 20} MiB.")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Refused(f"The baseline {path} is not JSON: {error}. {HOW_TO_WRITE}") from None
    sections: dict[str, Any] = {"rows": None} | (document if isinstance(document, dict) else {"rows": document})
    rows, unchecked = sections["rows"], sections.get("unchecked", [])
    for entries in (rows, unchecked):
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise Refused(f"The baseline {path} is not an array of objects. {HOW_TO_WRITE}")
    return rows, unchecked


def _findings(
    check: Annotated[bool, typer.Option("--check", help="Exit 4 if there are any findings.")] = False,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Leave out the accepted findings in this earlier output of --format json."),
    ] = None,
) -> Findings:
    rows, unchecked = read_baseline(baseline) if baseline else ([], [])
    return Findings(check, baseline, rows, unchecked)


FindingsOptions = Annotated[Findings, OptionSet(_findings)]
