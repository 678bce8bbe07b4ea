import resource
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from psycopg.conninfo import conninfo_to_dict

from awsrel_pg.config import load
from awsrel_pg.config.dsn import choose_dsn
from awsrel_pg.errors import Refused

SOURCE = """\
kind: source
spec:
  name: aws
  path: cloudquery/aws
  tables: [aws_*, ${UNSET_TABLES}]
  spec: {api_key: "${UNSET_KEY}", since: "${time:5 days ago}", cert: "${file:absent.pem}"}
"""
RELATIONSHIPS = """\
kind: transformer
spec:
  name: edges
  path: cloudquery/aws-relationships
  spec:
    skip_tables: ["aws_iam_*"]
    skip_columns: [tags]
"""


def destination(connection="postgresql://db/cq", name="pg", transformers="[]"):
    return (
        f"kind: destination\nspec:\n  name: {name}\n  path: cloudquery/postgresql\n  transformers: {transformers}\n"
        f"  spec:\n    batch_size: ${{UNSET_SIZE}}\n    connection_string: {connection}\n"
    )


def basic(name="basic", transformations="[]"):
    return (
        f"kind: transformer\nspec:\n  name: {name}\n  path: cloudquery/basic\n"
        f"  spec:\n    transformations: {transformations}\n"
    )


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*documents, name="cq.yml"):
        (tmp_path / name).write_bytes("---\n".join(documents).encode())
        return tmp_path / name

    return write


def steps_of(path):
    (transformer,), _ = load([path]).basic_transformers()
    return transformer.transformations


def test_only_the_parts_in_use_need_their_placeholders(write):
    config = load([write(SOURCE, destination(transformers="[edges]"), RELATIONSHIPS)])
    assert config.connection_string() == "dbname=cq host=db"
    assert (config.skip_tables, config.skip_columns) == (("aws_iam_*",), ("tags",))
    assert config.basic_transformers() == ([], [])


def test_windows_files_comments_and_decorated_separators(write):
    text = f"\ufeff# ${{UNSET}}\n---\n{SOURCE}--- # next\n{destination()}--- \n# nothing\n---\n{RELATIONSHIPS}---\n"
    config = load([write(text.replace("\n", "\r\n"))])
    assert (config.connection_string(), config.skip_columns) == ("dbname=cq host=db", ("tags",))


def test_a_directory_gives_its_visible_yaml_files_in_name_order(write, tmp_path):
    for file, name in [("b.yaml", "second"), ("a.yml", "first"), (".c.yml", "hidden"), ("d.txt", "text")]:
        write(basic(name), name=file)
    (tmp_path / "e.yml").mkdir()
    assert [transformer.name for transformer in load([tmp_path]).basic_transformers()[0]] == ["first", "second"]


@pytest.mark.parametrize(
    ("named", "run", "unused"), [("[c, a]", ["a", "c"], ["b"]), ("[]", ["a", "b", "c"], []), ("[edges]", [*"abc"], [])]
)
def test_named_transformers_run_in_document_order(write, named, run, unused):
    config = load([write(destination(transformers=named), basic("a"), basic("b"), basic("c"), RELATIONSHIPS)])
    chosen, left_out = config.basic_transformers()
    assert ([transformer.name for transformer in chosen], left_out) == (run, unused)


def test_placeholders(write, monkeypatch):
    monkeypatch.setenv("WORD", 'a "b": #c\\')
    monkeypatch.setenv("LIST", "[x, 007]")
    monkeypatch.setenv("FLAG", "false")
    write("from ${FLAG}\n", name="value.txt")
    steps = '["${WORD}", <${WORD}>, ${LIST}, ${FLAG}, "${FLAG}", "${file:value.txt}", $FLAG]'
    assert steps_of(write(basic(transformations=steps))) == [
        'a "b": #c\\', '<a "b": #c\\>', ["x", "007"], False, "false", "from false", "$FLAG",
    ]  # fmt: skip


def test_numbers_and_dates_stay_as_typed(write):
    typed = ["2023", "012345670123", "1.10", "1e3", "0x1F", "2024-03-01", "12:30"]
    assert steps_of(write(basic(transformations=f"[{', '.join(typed)}, ~, no]"))) == [*typed, None, False]


def test_anchors_merges_and_keys_in_any_case(write):
    steps = "[&first {Kind: a, tables: [t]}, {<<: *first, KIND: b}]"
    assert steps_of(write(basic(transformations=steps))) == [{"kind": k, "tables": ["t"]} for k in "ab"]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([basic().replace("transformations", "transformation")], 'Did you mean "transformations"'),
        ([basic().replace("path", "pth")], 'unknown key "pth". Did you mean "path"'),
        ([basic().replace("transformer", "transformers")], 'Did you mean "transformer"'),
        ([basic(transformations="")], "missing required field `transformations`"),
        ([basic(transformations="[{columns: [a], Columns: [b]}]")], 'line 6: the key "Columns" is repeated'),
        ([basic() + basic("other")], 'line 7: the key "kind" is repeated'),
        ([basic(), basic()], 'name "basic" is taken'),
        ([basic(), destination(transformers="[basik]")], 'no transformer "basik". Did you mean "basic"'),
        (["kind: transformer\nspec: {name: flat, path: cloudquery/jsonflattener}"], "is not cloudquery/basic"),
        ([basic(transformations="${UNSET}")], "line 6: the environment variable UNSET is not set"),
        ([basic(transformations="${file:absent}")], "Cannot read absent: No such file"),
        ([basic(transformations="${time:now}")], r"\$\{time:...\} is not supported"),
        ([basic(transformations="[!secret x]")], "tags are not supported"),
        ([basic(transformations="[a")], "is not valid YAML"),
        ([basic().replace("kind: ", "kind:\xa0")], "no-break spaces"),
        (["kind: \0"], "control character"),
        (["- a list"], "expected keys with values"),
        (["kind: transformer"], "needs both kind and spec"),
    ],
)
def test_refusals(write, documents, message):
    with pytest.raises(Refused, match=message):
        load([write(*documents)]).basic_transformers()


def test_unreadable_paths(tmp_path):
    with pytest.raises(Refused, match=r"holds no \.yml"):
        load([tmp_path])
    (tmp_path / "wide.yml").write_text(basic(), encoding="utf-16")
    with pytest.raises(Refused, match="not UTF-8"):
        load([tmp_path])


@pytest.mark.parametrize(
    "documents",
    [
        [destination('"postgresql://u:hunter2@db/cq')],
        [destination("postgresql://u:hunter2@db/a"), destination("postgresql://u:hunter2@db/b", "other")],
        [destination("[hunter2]")],
        [destination("*hunter2")],
        [destination("${BROKEN}")],
        [destination(transformers='["${SECRET}"]'), basic()],
        [destination(transformers="${SECRETS}"), basic()],
    ],
)
def test_no_message_holds_a_password_or_a_substituted_value(write, monkeypatch, documents):
    monkeypatch.setenv("SECRET", "hunter2")
    monkeypatch.setenv("SECRETS", "[hunter2]")
    monkeypatch.setenv("BROKEN", "{hunter2")
    with pytest.raises(Refused) as refusal:
        config = load([write(*documents)])
        config.connection_string()
        config.basic_transformers()
    assert "hunter2" not in str(refusal.value)


def test_connection_precedence(write, tmp_path):
    path = write(destination(), destination(name="same"))
    assert choose_dsn("host=given", [tmp_path / "never read"]) == "host=given"
    assert choose_dsn(None, [path]) == "dbname=cq host=db"
    assert choose_dsn(None, []) == ""
    with pytest.raises(Refused, match="no PostgreSQL destination"):
        choose_dsn(None, [write(SOURCE)])


def test_yaml_is_imported_only_for_a_config():
    code = "import sys; from awsrel_pg.config.dsn import choose_dsn; choose_dsn('x', []); print('yaml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("name", "path", "is_postgresql"),
    [
        ("postgres-archive", "cloudquery/s3", False),
        ("postgres-mirror", "cloudquery/mysql", False),
        ("main", "cloudquery/postgresql", True),
        ("main", "/opt/plugins/postgresql", True),
        ("postgres", "localhost:7777", True),
    ],
)
def test_which_destination_is_postgresql(write, name, path, is_postgresql):
    document = destination(name=name).replace("cloudquery/postgresql", path)
    assert load([write(document)]).has_postgresql == is_postgresql


def test_the_connection_string_is_read_as_pgx_reads_it(write):
    config = load([write(destination("postgres://me:p@ss@db/cq?application_name=a+b&pool_max_conns=4"))])
    wanted = {"user": "me", "password": "p@ss", "host": "db", "dbname": "cq", "application_name": "a b"}
    assert conninfo_to_dict(config.connection_string()) == wanted


def test_iam_authentication_is_said_not_to_apply_until_there_is_a_password(write, caplog, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    config = load([write(destination() + "    aws_iam_auth: {region: us-east-1}\n")])
    config.connection_string()
    monkeypatch.setenv("PGPASSWORD", "token")
    config.connection_string()
    assert ["aws_iam_auth is not applied" in message for message in caplog.messages] == [True]


def test_a_transformer_knows_its_empty_placeholders_and_its_indent(write, monkeypatch):
    for name, value in {"BLANK": " ", "NOTHING": "null", "WORD": "a"}.items():
        monkeypatch.setenv(name, value)
    first = basic("first", '\n    - "${BLANK}"\n    - ${NOTHING}\n    - ${WORD}')
    transformers, _ = load([write(first, basic("second", '["${NOTHING}"]'))]).basic_transformers()
    assert [(one.empty_placeholders, one.indent) for one in transformers] == [(["${BLANK}", "${NOTHING}"], 4), ([], 6)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_a_quoted_placeholder_is_exactly_its_value(write, monkeypatch, value):
    monkeypatch.setenv("VALUE", value)
    assert steps_of(write(basic(transformations='["${VALUE}"]'))) == [value]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 400), st.sampled_from([*"[]{}\"'\t\n:-#?!|", "&a ", "*a", "<<: ", "${", "${PATH}", "---\n", "~"]))
def test_a_damaged_config_is_read_or_refused(write, position, damage):
    text = "---\n".join([destination(transformers="[basic]"), basic(transformations="[{kind: a}]"), RELATIONSHIPS])
    with suppress(Refused):
        config = load([write(text[:position] + damage + text[position:])])
        assert all(isinstance(found, str) for found in [config.connection_string(), *config.skip_tables])
        assert all(isinstance(found.transformations, list) for found in config.basic_transformers()[0])


def laughs(template):
    return "[&a0 {k: v}, " + ", ".join(f"&a{n + 1} " + template % ", ".join([f"*a{n}"] * 9) for n in range(12)) + "]"


@pytest.mark.parametrize(
    ("transformations", "limit"),
    [
        pytest.param("x" * 1_000_001, "1,000,000 characters", id="size"),
        pytest.param("${file:/dev/zero}", "1,000,000 characters", id="endless file"),
        pytest.param("[" * 900 + "]" * 900, "50 levels", id="nesting"),
        pytest.param("\n      " + "- " * 400_000, "50 levels", id="block nesting"),
        pytest.param("[&a0 [], " + ", ".join(f"&a{n + 1} [*a{n}]" for n in range(300)) + "]", "50 levels", id="chain"),
        pytest.param(laughs("[%s]"), "100,000 values", id="aliases"),
        pytest.param(laughs("{<<: [%s]}"), "100,000 values", id="merges"),
        pytest.param("&self [*self]", "100,000 values", id="cycle"),
        pytest.param(f"[&a {'x' * 500_000}{', *a' * 50_000}]", "100,000 values", id="long alias"),
        pytest.param("${file:big.txt}" * 50_000, "4,000,000 characters", id="placeholders"),
    ],
)
def test_limits_hold_under_a_memory_and_processor_cap(write, transformations, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    write("x" * 900_000, name="big.txt")
    write(basic(transformations=transformations))
    code = "import pathlib, awsrel_pg.config as c; c.load([pathlib.Path('cq.yml')]).basic_transformers()"
    done = subprocess.run([sys.executable, "-c", code], preexec_fn=cap, capture_output=True, text=True, check=False)
    assert f"the limit of {limit}" in done.stderr.splitlines()[-1]
