"""Reading plans, and refusing what is not one without quoting it."""

import io
import json
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awsrel_pg import Refused
from awsrel_pg.analyses.terraform import plan_file
from awsrel_pg.analyses.terraform.catalog import types
from awsrel_pg.analyses.terraform.lookups import Place
from awsrel_pg.analyses.terraform.outcome import Outcome
from awsrel_pg.analyses.terraform.plan_file import read_plan
from awsrel_pg.analyses.terraform.subjects import find_subjects
from awsrel_pg.analyses.terraform.unchecked import list_unchecked
from tests.analyses.terraform.plans import change, delete, plan_of

SECRET = "hunter2"
TEXT = json.dumps(plan_of(delete('aws_sqs_queue.q["größe"]', {"password": SECRET})), ensure_ascii=False, indent=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plan_reads_as_powershell_writes_it(encoding):
    plan = read_plan(io.BytesIO(TEXT.replace("\n", "\r\n").encode(encoding)))
    assert [one.address for one in plan.changes] == ['aws_sqs_queue.q["größe"]']


def test_a_plan_with_no_changes_has_no_list_of_them():
    assert read_plan({"format_version": "0.1", "planned_values": {}}).changes == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04" + SECRET.encode(), "binary plan"),
        (b"\xff\xfa" + SECRET.encode(), "not JSON text"),
        (b"[" * 200_000, "nested too deeply"),
        (TEXT[: TEXT.index(SECRET) + 9], "not valid JSON at line"),
        ({"version": 4, "serial": 1, "lineage": SECRET}, "state file"),
        ({"format_version": "1.0", "values": {"a": SECRET}}, "This is the state"),
        ({"format_version": "1.0"}, "This is the state"),
        (f'{{"@level":"info","@message":"{SECRET}"}}\n' * 2, "log of `terraform plan -json`"),
        (f"Terraform will perform the following actions: {SECRET}", "text for people"),
        (f"[command]/bin/terraform-bin show -json\n{TEXT}", "terraform_wrapper"),
        (f"{TEXT}\n{TEXT}", "one plan at a time"),
        ([SECRET], "not a Terraform plan"),
        (plan_of(format_version=f"2.{SECRET}"), "format_version"),
        (plan_of(change("aws_sqs_queue.q", SECRET)), r"Expected `array`, got `str`"),
        (plan_of({"address": SECRET}), "missing required field"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_not_a_plan_is_named_and_not_quoted(content, words):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    with pytest.raises(Refused, match=words) as raised:
        read_plan(io.BytesIO(text if isinstance(text, bytes) else text.encode()))
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_a_plans_text_is_not_echoed_as_a_path():
    with pytest.raises(Refused, match="Cannot read the plan: "):
        read_plan(TEXT)


def test_a_plan_past_the_limit_is_refused(tmp_path, monkeypatch):
    with (tmp_path / "plan.json").open("wb") as file:
        file.truncate(plan_file.MAX_PLAN_BYTES + 1)
    with pytest.raises(Refused, match="limit of 512 MiB"):
        read_plan(tmp_path / "plan.json")
    monkeypatch.setattr(plan_file, "MAX_PLAN_BYTES", 10)
    with pytest.raises(Refused, match="larger than the limit"):
        read_plan(io.BytesIO(TEXT.encode()))


NAMES = st.sampled_from(
    ["id", "arn", "name", "region", "role", "bucket", "ingress", "route", "state", "root_block_device"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.just("arn:aws:s3:::b"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=4,
)
OBJECTS = st.none() | st.dictionaries(NAMES, VALUES, max_size=4)
ACTIONS = st.sampled_from([["delete"], ["update"], ["delete", "create"], ["create"]])


@given(st.sampled_from([*types(), "aws_novelty"]), ACTIONS, OBJECTS, OBJECTS, OBJECTS)
def test_whatever_its_values_an_unmatched_deletion_is_never_silent(type_name, actions, before, after, unknown):
    plan = read_plan(plan_of(change(f"{type_name}.x", actions, before, after, unknown)))
    subjects = find_subjects(
        plan,
        Place(),
        lambda tries: [
            {"number": n, "nodes": None, "why": "not_in_graph"} for n, each in enumerate(tries) for _ in each
        ],
    )
    unchecked = list_unchecked(plan, subjects, Outcome(plan, subjects, []), [], {})
    kind = types().get(type_name)
    if actions == ["delete"] and not any(getattr(kind, excuse, False) for excuse in ("kept", "harmless", "each")):
        assert [entry["fails_check"] for entry in unchecked] == [True]
