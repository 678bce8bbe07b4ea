"""The command line of `transform`."""

import json
from pathlib import Path

from psycopg.types.json import Jsonb

from tests.support import cli
from tests.transform.support import contents, sha, step, values

EXAMPLE = Path(__file__).parents[2] / "examples" / "redact.yml"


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
    done = cli("transform", config, "--dsn", dsn, "--to-schema", "published", "--dry-run")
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
    done = cli("transform", tmp_path, "--to-schema", "published", "--format", "json", env={"CQ_DSN": dsn})
    assert done.stderr == 'Warning: No destination names the transformer "spare", so it is not applied.\n'
    rows = {table["published_as"]: table["rows"] for table in json.loads(done.stdout)["tables"]}
    assert rows == {name: len(table["rows"]) for name, table in contents(synced).items()}
    assert values(synced, "select num from published.xkcd_comics order by num") == [1, 4, 5, 6, 7]


def test_a_refusal_is_one_line_and_exit_2(synced, dsn, config_file):
    config = config_file(step("remove_columns", "vault_secrets", "pasword"))
    done = cli("transform", config, "--dsn", dsn, "--to-schema", "published")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith('Error: Step 1 (remove_columns) of "basic": ')


def test_the_example(db, dsn):
    db.execute("""
        create table aws_lambda_functions (_cq_id uuid, tags jsonb, configuration jsonb, code jsonb);
        create table aws_ecs_task_definitions (_cq_id uuid, account_id text, region text, arn text, family text,
            revision bigint, container_definitions jsonb, volumes jsonb)""")
    function = [{"team": "a"}, {"Environment": {"Variables": {"A": "b"}}}, {"Location": "https://signed"}]
    db.execute("insert into aws_lambda_functions values (null, %s, %s, %s)", list(map(Jsonb, function)))
    containers = Jsonb([{"Image": "web:1", "Command": ["--password"]}])
    db.execute("insert into aws_ecs_task_definitions (container_definitions) values (%s)", [containers])
    assert cli("transform", EXAMPLE, "--dsn", dsn, "--to-schema", "auditors").returncode == 0
    recent = "published_at > now() at time zone 'UTC' - interval '1 hour'"
    published = db.execute(f"select tags, configuration, code, {recent} from auditors.aws_lambda_functions")
    assert published.fetchall() == [({"redacted_by_cloudquery": sha('{"team":"a"}')}, {"Environment": {}}, {}, True)]
    assert values(db, "select container_definitions from auditors.aws_ecs_task_definitions") == [[{"Image": "web:1"}]]
