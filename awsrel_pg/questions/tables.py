"""Which tables to sync for some questions. The answer comes from the catalog, so it needs no database."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from awsrel_pg import globs
from awsrel_pg.analyses import all_analyses
from awsrel_pg.errors import Refused
from awsrel_pg.questions.session import Answer, listed
from awsrel_pg.rules import roles
from awsrel_pg.rules.facts import Catalog
from awsrel_pg.rules.load import load_catalog
from awsrel_pg.rules.type_words import tables_named
from awsrel_pg.rules.unused import load_kinds, load_usage
from awsrel_pg.text import printable, some
from awsrel_pg.transform.sensitive import read_sensitive

# Any resource can refer to any other, so these see more with each table that is synced.
WHOLE_GRAPH = ("coverage", "dangling", "diff", "draw", "export", "find", "impact", "needs", "path", "plan", "show")
EVERY_TABLE = "aws_*"  # a reader with this glob takes what is there, and needs no table of its own


def tables(
    questions: str | Iterable[str] | None = None,
    *,
    kinds: str | Iterable[str] | None = None,
    tables_json: Sequence[Path] = (),
) -> Answer:
    """A row for each table that the questions read, with its parents. By default, those of all the questions.

    `kinds` narrows what `unused` needs. `tables_json` names the plugin's own list, as `cloudquery tables` writes it.
    """
    catalog = load_catalog()
    chosen_kinds = _kinds(listed(kinds))
    chosen = _questions(listed(questions) or (["unused"] if listed(kinds) else None))
    if listed(kinds) and "unused" not in chosen:
        raise Refused("--kind applies only to the question unused. Name that too, or leave --kind out.")
    newest = catalog.versions[-1]
    available = set(read_sensitive(tables_json)) or {name for name, one in catalog.tables.items() if newest in one.keys}

    needed_by: dict[str, set[str]] = defaultdict(set)
    lacking: set[str] = set()
    records: set[str] = set()
    for question in chosen:
        for spellings in _needs(question, chosen_kinds, catalog, available):
            if not available.intersection(spellings):
                lacking.add(spellings[0])
            for table in available.intersection(spellings):
                if question != "unused" and _role(table, catalog) == "record":
                    records.add(table)
                    continue
                for name in _lineage(table, catalog):
                    needed_by[name].add(question)

    notes = []
    if not tables_json:
        notes.append(
            f"These are tables of the AWS plugin as of {newest}. CloudQuery refuses one that its plugin lacks: "
            "for another version, pass the output of `cloudquery tables` as --tables-json."
        )
    elif lacking:
        notes.append(f"Left out {len(lacking):,} that your plugin does not have: {some(sorted(lacking))}.")
    if records:
        notes.append(f"Left out, because they can be very large, but read if you sync them: {some(sorted(records))}.")
    if whole := [question for question in chosen if question in WHOLE_GRAPH]:
        notes.append(
            f"Any resource can refer to any other, so every table of resources is listed for {some(whole)}. "
            "You can leave out the services that you do not use."
        )
    rows = [{"table": table, "needed_by": sorted(needed_by[table])} for table in sorted(available & needed_by.keys())]
    return Answer(rows, ["table", "needed_by"], notes)


def _questions(asked: list[str] | None) -> list[str]:
    known = sorted({*WHOLE_GRAPH, "unused", *(name for analysis in all_analyses() for name in analysis.questions)})
    names = [name.replace("_", "-") for name in asked or known]
    for name in names:
        if name not in known:
            raise Refused(f'There is no question "{printable(name)}". The questions are {", ".join(known)}.')
    return list(dict.fromkeys(names))


def _kinds(words: list[str] | None) -> list[str]:
    kinds = load_kinds()
    by_table = {roles.PREFIX + kind.table: name for name, kind in kinds.items()}
    chosen = []
    for word in words or kinds:
        named = [word] if word in kinds else [by_table[table] for table in tables_named(word, by_table)]
        if not named:
            raise Refused(f'`unused` has no kind "{printable(word)}". The kinds are {", ".join(sorted(kinds))}.')
        chosen += named
    return chosen


def _needs(question: str, kinds: list[str], catalog: Catalog, available: set[str]) -> Iterator[list[str]]:
    """Each table that a question reads, as its names in the plugin's versions."""
    if question in WHOLE_GRAPH:
        yield from ([table] for table in available if _role(table, catalog) in ("resource", "part"))
    if question == "unused":
        for kind_name in kinds:
            kind, sources = load_kinds()[kind_name], [one.table for one in load_usage().sources_for(kind_name)]
            for names in (kind.table, *kind.used_by, *kind.also_used_by, *kind.stand_ins, *sources):
                yield [roles.PREFIX + name for name in names.split("|")]
    for analysis in all_analyses():
        for reader in analysis.readers() if question in analysis.questions else ():
            if "*" not in reader.table:
                yield [reader.table]
            elif reader.table != EVERY_TABLE:
                yield from ([table] for table in filter(globs.matcher([reader.table]), available))


def _role(table: str, catalog: Catalog) -> roles.Role | None:
    return roles.role_of(table, catalog, {}) if table in catalog.tables else None


def _lineage(table: str, catalog: Catalog) -> Iterator[str]:
    while table:
        yield table
        table = catalog.tables[table].parent if table in catalog.tables else ""
