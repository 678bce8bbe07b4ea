"""Users' own rule files: what they can add, and how a bad one is refused."""

import re
from pathlib import Path

import pytest

from awsrel_pg.errors import Refused
from awsrel_pg.rules.load import MAX_FILE_BYTES, load_catalog
from tests.support.rows import A, B, R, resolve, row

TAG_RULE = '[tables."aws_*"]\nrefs = [{ at = "tags.backup-bucket", to = "s3_bucket" }]\n'
BUCKET = row("aws_s3_buckets", account_id=B, region=R, arn="arn:aws:s3:::vault", name="vault")


@pytest.fixture
def write(tmp_path):
    def write(content, name="rules.toml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def queue(name="q", **cells):
    return row("aws_sqs_queues", account_id=A, region=R, arn=f"arn:aws:sqs:{R}:{A}:{name}", **cells)


@pytest.mark.parametrize("content", [TAG_RULE, "\ufeff" + TAG_RULE, TAG_RULE.replace("\n", "\r\n")])
def test_a_tag_names_a_bucket_only_with_the_users_rule(write, content):
    holder = queue(tags={"backup-bucket": "vault", "project": "vault"})
    assert resolve(holder, BUCKET).links(holder) == set()
    assert resolve(holder, BUCKET, rule_files=[write(content)]).links(holder) == {("tags.backup-bucket", BUCKET.node)}


def test_a_users_rules_and_choices_add_to_the_built_in_ones(write):
    rules = write(
        '[choices]\nenvironment = [{ on = "*_INBOX", but = "MAIL_*", to = "sqs_queue" }]\n'
        '[tables.aws_lambda_functions]\nrefs = [{ at = "tags.feeds", to = "sqs_queue" }]\n'
    )
    variables = {"WORK_INBOX": "q", "MAIL_INBOX": "q", "ASSETS": "vault"}
    cells = {"configuration": {"Environment": {"Variables": variables}}, "tags": {"feeds": "q"}}
    holder = row("aws_lambda_functions", account_id=A, region=R, arn=f"arn:aws:lambda:{R}:{A}:function:f", **cells)
    assert resolve(holder, queue(), BUCKET, rule_files=[rules]).links(holder) == {
        ("configuration.Environment.Variables.WORK_INBOX", queue().node),
        ("configuration.Environment.Variables.ASSETS", BUCKET.node),
        ("tags.feeds", queue().node),
    }


def test_one_file_can_use_a_kind_that_a_later_one_defines_on_another_plugins_table(write):
    uses = write('[tables.aws_sqs_queues]\nrefs = [{ at = "tags.team", to = "team" }]\n', "uses.toml")
    defines = write(
        '[kinds]\nteam = { scope = "global", ignore_case = true }\n[tables.github_teams]\nnames.team = "{slug}"\n'
    )
    team, holder = row("github_teams", keyed_by=["slug"], slug="payments"), queue(tags={"team": "Payments"})
    assert resolve(holder, team, rule_files=[uses, defines]).links(holder) == {("tags.team", team.node)}


def test_a_users_url_on_a_users_domain(write):
    rules = write(
        'domains = ["example.com"]\n'
        "urls = [{ host = 'files\\.example\\.com', path = '/(?P<name>[^/]+)', to = 's3_bucket' }]\n"
    )
    holder = queue(tags={"docs": "https://files.example.com/vault/readme"})
    assert resolve(holder, BUCKET, rule_files=[rules]).links(holder) == {("tags.docs", BUCKET.node)}


def test_the_examples_in_the_manual_load(write):
    manual = (Path(__file__).parents[2] / "docs" / "catalog.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert examples
    assert load_catalog([write(text, f"{number}.toml") for number, text in enumerate(examples)]) != load_catalog()


def rule(fields):
    return f"[tables.aws_sqs_queues]\nrefs = [{{ at = 'tags.a', to = 's3_bucket' }}, {{ {fields} }}]"


@pytest.mark.parametrize(
    ("content", "place", "reason"),
    [
        ("[tables.aws_sqs_queues\n", "line 1", "not valid TOML"),
        ("rules = []", "", "unknown field `rules`"),
        ("tables = 3", "tables", "Expected `object`"),
        (rule("at = 'tags.b'"), "refs[1]", "missing required field `to`"),
        (rule("at = 'tags.b', to = 's3_bucket', were = 'x'"), "refs[1]", "unknown field `were`"),
        (rule("at = 'tags.b', to = 's3_buckets'"), "tables.aws_sqs_queues.refs[1].to", "Did you mean `s3_bucket`?"),
        (rule("at = 'tags.*', by = '{@}', to = 's3_bucket'"), "refs[1].to", "is no list of choices"),
        (rule("at = 'tags[', to = 's3_bucket'"), "refs[1].at", "cannot read the path"),
        (rule("at = '.Name', to = 's3_bucket'"), "refs[1].at", "must start with a column"),
        (rule("at = 'tags.b', to = 's3_bucket', value = '{|upper}'"), "refs[1]", "`upper` is no filter"),
        (rule("at = 'tags.b', to = 's3_bucket', region = '{region'"), "refs[1]", "do not match"),
        (rule("at = 'tags.b', to = 's3_bucket', find = '('"), "refs[1].find", "unterminated"),
        (rule("at = 'tags.b', to = 's3_bucket', find = 'b=(.+)'"), "refs[1].find", "no group (?P<name>...)"),
        ("[kinds]\ns3_bucket = { scope = 'world' }", "kinds.s3_bucket", "'world'"),
        ("[kinds]\nteam = { scope = 'global' }", "kinds.team", "is no kind of name"),
        ("[choices]\nenvironment = [{ on = 'X', to = 'nothing' }]", "choices.environment[0].to", "is no kind"),
        ("urls = [{ host = '(', to = 's3_bucket' }]", "urls[0]", "unterminated"),
        ("urls = [{ host = 'files', to = 's3_bucket' }]", "urls[0]", "has a group (?P<name>...)"),
        ("[tables.'aws_*']\narn = 'a:::b'", "tables.aws_*", "can only have refs"),
        ("[tables.aws_x]\nid_prefix = 'x'", "tables.aws_x", "go together"),
        ("[tables.aws_x]\nparent = 'aws_x'", "tables.aws_x.parent", "descend from itself"),
        ("[tables.aws_x]\narn = 'arn:aws:x:::{name}'", "tables.aws_x.arn", "without arn:partition:"),
        ("[tables.aws_sqs_queues]\nforms = ['x:::{other}']", "forms[0]", "lacks {queue_name}"),
        ("[tables.teams]\nrefs = [{ at = 'a', to = 's3_bucket' }]", "tables.teams", "only aws_* tables"),
        pytest.param(TAG_RULE.encode("utf-16"), "", "not UTF-8", id="utf-16"),
        pytest.param("#" * (MAX_FILE_BYTES + 1), "", "1 MiB", id="large"),
        pytest.param("a = " + "[" * 5000, "", "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_the_place_and_the_reason(write, content, place, reason):
    path = write(content)
    with pytest.raises(Refused) as refusal:
        load_catalog([write(TAG_RULE, "good.toml"), path])
    assert all(part in str(refusal.value) for part in (str(path), place, reason)), refusal.value


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Refused, match=r"Cannot read the rule file .*gone\.toml"):
        load_catalog([tmp_path / "gone.toml"])
