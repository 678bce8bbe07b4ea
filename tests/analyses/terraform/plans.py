"""Plans as `terraform show -json` writes them."""

import re

PROVIDER = "registry.terraform.io/hashicorp/aws"


def change(address, actions, before=None, after=None, unknown=None, **more):
    type_name = re.sub(r"\[.*?\]", "", address).split(".")[-2]
    difference = {"actions": actions, "before": before, "after": after, "after_unknown": unknown or {}}
    return {
        "address": address,
        "mode": "managed",
        "type": type_name,
        "provider_name": PROVIDER,
        "change": difference,
    } | more


def delete(address, before, **more):
    return change(address, ["delete"], before, **more)


def create(address, after=None):
    return change(address, ["create"], None, after or {}, {"id": True})


def leave(address, values):
    return change(address, ["no-op"], values, values)


def update(address, before, unknown=None, **changed):
    """An attribute that is wholly unknown is left out of `after`, as Terraform leaves it."""
    after = {name: value for name, value in (before | changed).items() if (unknown or {}).get(name) is not True}
    return change(address, ["update"], before, after, unknown)


def replace(address, before, unknown=None, create_first=False, **changed):
    made = update(address, before, {"id": True, "arn": True, "url": True} | (unknown or {}), **changed)
    made["change"]["actions"] = ["create", "delete"] if create_first else ["delete", "create"]
    return made


def plan_of(*changes, **more):
    return {"format_version": "1.2", "planned_values": {}, "resource_changes": list(changes)} | more
