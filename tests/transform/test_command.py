"""The command line of `transform`."""

import json

from tests.support import cli
from tests.transform.support import contents, make_table, step, values


def test_a_dry_run_shows_each_table_and_writes_nothing(db, dsn, config_file):
    db.execute("create table t (_cq_id uuid, a text, b text, c text, d text, doc jsonb, list jsonb)")
    config = config_file(
        step("obfuscate_columns", "t", "a", "doc.x"),
        step("remove_columns", "t", "b", "doc.y"),
        step("obfuscate_columns_except", "t", "a", "c", "d", "doc", "list.#.id"),
        step("rename_column", "t", name="c", value="e"),
        step("drop_rows", "t", "d", value="made-up-password"),
        {"kind": "change_table_names", "new_table_name_template": "p_{{.OldName}}"},
    )
    done = cli("transform", config, "--dsn", dsn, "--to-schema", "published", "--dry-run", "--allow-missing")
    assert done.stdout.splitlines() == [
        "table  action            columns",
        "t      published as p_t",
        "t      kept              _cq_id, c, d",
        "t      hidden            a, doc.x",
        "t      removed           b, doc.y, list except list.#.id",
        "t      renamed           c -> e",
        "t      rows dropped by   d",
    ]
    assert values(db, "select to_regnamespace('published')") == [None]


def test_a_directory_gives_the_connection_and_the_transformers(synced, dsn, tmp_path):
    (tmp_path / "cq.yml").write_text(
        "kind: destination\nspec:\n  name: pg\n  path: cloudquery/postgresql\n  transformers: [used]\n"
        "  spec:\n    connection_string: ${CQ_DSN}\n"
    )
    for name, year in [("used", 2023), ("spare", 2021)]:
        (tmp_path / f"{name}.yml").write_text(
            f"kind: transformer\nspec:\n  name: {name}\n  path: cloudquery/basic\n  spec:\n    transformations:\n"
            f"      - {{kind: drop_rows, columns: [year], value: {year}}}\n"
        )
    command = ["transform", tmp_path, "--to-schema", "published", "--format", "json"]
    assert cli(*command, env={"CQ_DSN": dsn}).returncode == 2
    done = cli(*command, "--allow-missing", env={"CQ_DSN": dsn})
    assert done.stderr == 'Warning: No destination names the transformer "spare", so it is not applied.\n'
    rows = {table["published_as"]: table["rows"] for table in json.loads(done.stdout)["tables"]}
    assert rows == {name: len(table["rows"]) for name, table in contents(synced).items()}
    assert values(synced, "select num from published.xkcd_comics order by num") == [1, 4, 5, 6, 7]


def test_a_refusal_is_one_line_and_exit_2(synced, dsn, config_file):
    config = config_file(step("remove_columns", "vault_secrets", "pasword"))
    done = cli("transform", config, "--dsn", dsn, "--to-schema", "published")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith('Error: Step 1 (remove_columns) of "basic": ')


def test_the_options_that_choose_tables_and_accept_repeats(db, dsn, config_file):
    for name in ("a1", "a2", "a3", "b1"):
        make_table(db, name, {"secret": "made-up-password", "copy": "made-up-password"})
    command = [
        "transform",
        config_file(step("remove_columns", "*", "secret")),
        "--dsn",
        dsn,
        "--to-schema",
        "published",
    ]
    done = cli(*command, "--tables", "a*", "--skip-tables", "a2,a3", "--allow-repeats", "a1.copy")
    assert (done.returncode, done.stderr, list(contents(db))) == (0, "", ["a1"])
    done = cli(*command, "--tables", "a1,b1", "--allow-repeats", "*.copy")
    assert (done.returncode, "lacked them: b1." in done.stderr, list(contents(db))) == (0, True, ["a1"])
    done = cli(*command, "--tables", "a1,b1", "--allow-repeats", "*.copy", "--accept-new-tables")
    assert (done.returncode, done.stderr, list(contents(db))) == (0, "", ["a1", "b1"])
    assert (cli(*command, "--like-cloudquery").returncode, len(contents(db))) == (0, 4)
