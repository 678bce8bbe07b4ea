"""A hidden value that stands elsewhere in its row's family is refused, with steps that hide it there too."""

import gzip
import json
import re
import uuid
from base64 import b64encode, encodebytes
from functools import partial
from urllib.parse import quote

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from awsrel_pg.config import load
from awsrel_pg.demo.estate import acme, load_dump, read_dump
from awsrel_pg.errors import Refused
from awsrel_pg.transform import transform
from tests.transform.support import contents, everything, make_table, step, values

SECRET = "made-up-password"
AWKWARD = 'pä"ss\\w<ö>rd\n%41'
ACCOUNT, OTHER_ACCOUNT = "111122223333", "444455556666"
VARIABLES = {"DB": SECRET, "MODE": "on"}
TAGS = {"env": "prod", "team": "web"}
TAG_LIST = [{"Key": key, "Value": value, "ResourceId": "web"} for key, value in TAGS.items()]
HEAD = "kind: transformer\nspec:\n  name: a\n  path: cloudquery/basic\n  spec:\n    transformations:\n"


def places(refusal):
    return re.findall(r"^  (\S+\.\S+)$", str(refusal.value), re.MULTILINE)


@pytest.fixture
def follow_the_advice(dsn, tmp_path):
    """Publishes steps that are refused, pastes the suggested ones after them, and returns the places named."""

    def run(*steps, **options):
        path = tmp_path / "typed.yml"
        typed = "".join(f"    - {json.dumps(one)}\n" for one in steps)
        path.write_text(HEAD + typed)
        with pytest.raises(Refused, match="would still show") as refusal:
            transform(load([path]), dsn=dsn, to_schema="published", **options)
        assert not re.search(f"{SECRET}|{ACCOUNT}", str(refusal.value))
        suggested = str(refusal.value).split("after your last one:\n\n")[1].split("\n\n")[0]
        path.write_text(path.read_text() + suggested)
        transform(load([path]), dsn=dsn, to_schema="published", **options)
        return places(refusal)

    return run


def in_base64(text, pack=bytes, encode=b64encode):
    return encode(pack(text.encode())).decode()


SCRIPT = f"#!/bin/sh\n{'# padding, ' * 5}\nexport DB={SECRET}\n"
REPEATS = [
    ("value", SECRET, in_base64(SECRET)),
    ("value", SECRET, in_base64(SCRIPT)),
    ("value", SECRET, in_base64(SCRIPT, encode=encodebytes)),
    ("value", SECRET, {"UserData": in_base64(SCRIPT, encode=encodebytes)}),
    ("value", SECRET, {"UserData": in_base64(SCRIPT.upper(), partial(gzip.compress, mtime=0))}),
    ("value", SECRET, {"a": json.dumps({"UserData": in_base64(SCRIPT)})}),
    ("value", SECRET, in_base64(f"#cloud-config\ncontent:\n{in_base64(SCRIPT)}\n")),
    ("value", AWKWARD, in_base64(f"password={AWKWARD}")),
    ("value", in_base64(SCRIPT), SCRIPT),
    ("value", f'run "{in_base64(SCRIPT)}" now', f'do run "{in_base64(SCRIPT)}" now'),
    ("value", VARIABLES, in_base64(json.dumps(VARIABLES))),
    ("value", SECRET, f"postgres://app:{SECRET}@db"),
    ("value", SECRET, {"nested": [SECRET.upper()]}),
    ("value", SECRET, {SECRET: 1}),
    ("value", AWKWARD, AWKWARD),
    ("value", AWKWARD, {"a": json.dumps({"b": AWKWARD})}),
    ("value", "made up/password", quote(json.dumps({"b": "made up/password"}), safe="")),
    ("value", "10.0.0.1", "ip-10-0-0-1.ec2.internal"),
    ("value", "db", "arn:aws:secretsmanager:us-east-1:1:secret:db"),
    ("value", TAGS, TAG_LIST),
    ("value", TAG_LIST, {"Resource": {"Tags": TAGS}}),
    ("value", {"env": "prod"}, json.dumps({"env": "prod"})),
    ("value", VARIABLES, {"Variables": VARIABLES | {"MORE": "1"}}),
    ("value", {"Environment": {"Variables": VARIABLES}, "Runtime": "go"}, {"Variables": VARIABLES}),
    ("value", json.dumps(VARIABLES), VARIABLES),
    ("value.Variables", {"Variables": VARIABLES}, {"Variables": {"DB": SECRET, "MODE": "off"}}),
    ("value.Command", {"Command": ["run", SECRET]}, {"Args": ["run", SECRET]}),
    ("value.env", TAGS, TAG_LIST),
    ("value.env", TAG_LIST, TAGS),
    ("value.pin", {"pin": 1234}, {"card": {"pin": 1234}}),
    ("value.#.Token", [{"Token": SECRET}, {"Token": "b"}], f"Bearer {SECRET}"),
]
COINCIDENCES = [
    ("value", {"env": "prod"}, "prod"),
    ("value", {"env": "prod"}, {"stage": "prod", "env": "test"}),
    ("value", {"Name": "web"}, {"Name": "web", "Image": "web:1"}),
    ("value", {"owner": "platform-team", "env": "prod"}, "arn:aws:iam::1:role/platform-team"),
    ("value.env", TAGS, "arn:aws:apigateway:us-east-1::/restapis/a/stages/prod"),
    ("value", "prod", "prod-db"),
    ("value", "prod", "prod"),
    ("value", "", ""),
    ("value", {}, {}),
    ("value", {"Enabled": False}, {"Enabled": False}),
    ("value", {"Version": "2012-10-17", "Statement": [{"Sid": "a"}]}, {"Version": "2012-10-17", "Statement": [{}]}),
]


@pytest.mark.parametrize("kind", ["obfuscate_columns", "remove_columns"])
def test_each_kind_of_repeat_is_named_and_no_coincidence_is(db, follow_the_advice, kind):
    cases = [*REPEATS, *COINCIDENCES]
    for number, (_, value, other) in enumerate(cases):
        make_table(db, f"t{number:02}", {"value": value, "other": other})
    named = follow_the_advice(*(step(kind, f"t{number:02}", entry) for number, (entry, _, _) in enumerate(cases)))
    assert sorted(named) == [f"t{number:02}.other" for number in range(len(REPEATS))]
    assert SECRET not in everything(db).lower()


@pytest.fixture
def family(db):
    """Three generations, a sibling's table and a stranger's. The secret is in one row of each."""
    rows = {
        "top": (1, None),
        "top_middles": (2, 1),
        "top_middle_leaves": (3, 2),
        "top_others": (4, 1),
        "far": (5, None),
    }
    for name, (row, parent) in rows.items():
        make_table(
            db,
            name,
            {"id": row, "parent": parent, "note": SECRET},
            {"id": row + 10, "parent": parent and parent + 10, "note": name * 3},
        )
    return db


@pytest.mark.parametrize(
    ("table", "relatives"),
    [
        ("top", ["top_middle_leaves", "top_middles", "top_others"]),
        ("top_middles", ["top", "top_middle_leaves"]),
        ("top_middle_leaves", ["top", "top_middles"]),
    ],
)
def test_parents_and_descendants_are_searched_and_the_advice_follows_on_from_them(
    family, follow_the_advice, table, relatives
):
    assert follow_the_advice(step("remove_columns", table, "note")) == [f"{name}.note" for name in relatives]
    assert [name for name, copy in contents(family).items() if SECRET in str(copy)] == ["far"]


def test_another_row_of_a_related_table_is_not_a_relative(db, publish):
    make_table(db, "top", {"id": 1, "note": SECRET}, {"id": 2, "note": "something else"})
    make_table(db, "top_parts", {"parent": 2, "note": SECRET})
    assert publish(step("remove_columns", "top", "note")).tables


def test_a_parent_that_is_left_out_still_hides_its_values(family, follow_the_advice):
    named = follow_the_advice(step("remove_columns", "top", "note"), tables=["top_middle_leaves"])
    assert (named, list(contents(family))) == (["top_middle_leaves.note"], ["top_middle_leaves"])


def test_a_place_can_be_allowed_under_either_name(family, publish):
    steps = [
        step("remove_columns", "top_middles", "note"),
        {"kind": "change_table_names", "new_table_name_template": "p_{{.OldName}}"},
    ]
    with pytest.raises(Refused) as refusal:
        publish(*steps, allow_repeats=["top.note"], dry_run=True)
    assert places(refusal) == ["p_top_middle_leaves.note"]
    assert publish(*steps, allow_repeats=["top.note", "p_top_middle_leaves.note"]).tables
    with pytest.raises(Refused, match=r"takes TABLE\.COLUMN"):
        publish(*steps, allow_repeats=["note"])


def test_the_advice_fits_columns_of_every_type_and_name(db, follow_the_advice):
    db.execute(f"""
        create table "Odd:table" (_cq_id uuid, address inet, names text[],
            "on" bytea, list text[] primary key, peer text);
        insert into "Odd:table" values
            (gen_random_uuid(), '192.0.2.77', '{{{SECRET}}}', '{SECRET}', '{{a,{SECRET}}}', '192.0.2.77:80'),
            (gen_random_uuid(), null, null, null, '{{}}', null)""")
    named = follow_the_advice(step("remove_columns", "Odd:table", "address", "names"), step("uppercase", "*", "peer"))
    assert named == ["Odd:table.list", "Odd:table.on", "Odd:table.peer"]
    assert not re.search(f"{SECRET}|{SECRET.encode().hex()}|192.0.2", everything(db))


def test_what_an_allowlist_keeps_is_accepted_and_what_it_hides_is_looked_for_in_other_tables(db, follow_the_advice):
    make_table(db, "top", {"id": 1, "arn": "arn:aws:x:::top/payments", "name": "payments", "token": SECRET})
    make_table(db, "top_parts", {"parent": 1, "top_name": "payments", "top_token": SECRET})
    assert follow_the_advice(step("obfuscate_columns_except", "top", "arn")) == ["top_parts.top_token"]


def test_a_marker_is_not_a_repeat(db, publish):
    make_table(db, "t", {"name": "cloudquery", "doc": {"a": "b"}})
    assert publish(step("obfuscate_columns", "t", "name", "doc.a"), step("obfuscate_columns", "t", "name")).tables


def test_a_hidden_account_is_looked_for_in_every_row_of_the_steps_tables(db, publish, follow_the_advice):
    make_table(db, "vpcs", {"account_id": ACCOUNT, "peer": {"OwnerId": OTHER_ACCOUNT}}, {"account_id": OTHER_ACCOUNT})
    make_table(db, "users", {"arn": f"arn:aws:iam::{ACCOUNT}:user/ann", "vendor": "999999999999"})
    make_table(db, "findings", {"request_account_id": ACCOUNT})
    assert follow_the_advice(step("obfuscate_columns", "*", "account_id")) == ["users.arn", "vpcs.peer"]
    assert re.findall(r'"(\d{12})"', everything(db)) == ["999999999999"]


@pytest.mark.parametrize(("entry", "hidden"), [("tags", ["ann", "prod"]), ("tags.owner", ["ann"])])
def test_tags_that_another_resource_holds_are_looked_for_too(db, follow_the_advice, entry, hidden):
    tags = [{"Key": "Owner", "Value": "ann"}, {"Key": "env", "Value": "prod"}]
    make_table(db, "instances", {"tags": {"owner": "ann"}, "extra": {"Tags": [], "PropagateTags": "yes"}})
    make_table(db, "templates", {"data": {"TagSpecifications": [{"Tags": tags, "ResourceType": "instance"}]}})
    make_table(db, "findings", {"resource": json.dumps({"tagSet": {"owner": "ann"}}), "other": {"Flags": {"a": "b"}}})
    assert follow_the_advice(step("obfuscate_columns", "*", entry)) == ["findings.resource", "templates.data"]
    assert [word for word in ("ann", "prod", "instance") if f'"{word}' not in everything(db)] == hidden


@pytest.mark.parametrize("entry", ["tags", "tags.app.io/owner"])
def test_tags_in_another_column_or_in_indented_json_are_found(db, follow_the_advice, entry):
    tags = [{"Key": "app.io/owner", "Value": "ann"}]
    make_table(db, "groups", {"tags": {"app.io/owner": "bob"}, "image_tags": ["v1"]}, {"tags_raw": tags})
    make_table(db, "cidrs", {"resource_tags": tags, "propagate_tags": "SERVICE"})
    make_table(db, "stacks", {"template": json.dumps({"Tags": tags}, indent=2)})
    places = ["cidrs.resource_tags", "groups.tags_raw", "stacks.template"]
    assert follow_the_advice(step("obfuscate_columns", "*", entry)) == places
    assert '"ann' not in everything(db)


def test_hiding_the_accounts_of_a_whole_estate(db, dsn, follow_the_advice):
    load_dump(dsn, read_dump(acme(1)))
    assert "aws_ec2_instances.arn" in follow_the_advice(step("obfuscate_columns", "*", "account_id", "tags"))
    assert not re.search(f"{ACCOUNT}|{OTHER_ACCOUNT}|777788889999", everything(db))


def test_a_refused_run_sends_no_row_to_another_database(family, publish, dsn):
    """Rows that are rolled back would stay in its files."""
    name = f"target_{uuid.uuid4().hex}"
    family.execute(f"create database {name}")
    options = {"to_dsn": make_conninfo(dsn, dbname=name), "tables": ["top", "top_middles"]}
    publish(**options, like_cloudquery=True)
    with psycopg.connect(options["to_dsn"], autocommit=True) as target:
        target.execute("""
            create sequence sent;
            alter table published.top add constraint counted check (nextval('public.sent') > 0) not valid""")
        with pytest.raises(Refused, match="would still show"):
            publish(step("remove_columns", "top_middles", "note"), **options)
        when_refused = values(target, "select is_called from sent")
        publish(step("obfuscate_columns", "top*", "note"), **options)
        when_published = values(target, "select is_called from sent")
    family.execute(f"drop database {name} (force)")
    assert (when_refused, when_published) == ([False], [True])


def test_an_account_id_in_user_data_is_found(db, follow_the_advice):
    script = in_base64(f"#!/bin/sh\ndocker pull {ACCOUNT}.dkr.ecr.us-east-1.amazonaws.com/app\n")
    make_table(db, "things", {"account_id": ACCOUNT, "user_data": script, "other": in_base64(SCRIPT)})
    assert follow_the_advice(step("obfuscate_columns", "things", "account_id")) == ["things.user_data"]
    assert script not in everything(db, "published")
