"""Whom a policy speaks of. A party is a type and a name, such as `account:111122223333`, or `*` for everyone."""

import re
from ipaddress import ip_network

from awsrel_pg.analyses.access.catalog import catalog
from awsrel_pg.analyses.access.patterns import is_fixed
from awsrel_pg.aws.arn import Arn

EVERYONE = "*"
ACCOUNT_ID = re.compile(r"\d{12}")
UNIQUE_ID = re.compile(r"A(?:ROA|IDA)[A-Z0-9]{12,}")

_ORGANIZATION_ID = re.compile(r"o-[a-z0-9]+(?=/|$)")
_BUCKET = re.compile(r"arn:[^:]+:s3:\*?:\*?:(?!accesspoint/)([\w.-]+)(?:/.*)?")
_OWN = ("${aws:resourceaccount}", "${aws:resourceorgid}", "${aws:resourceorgpaths}")
_TYPES = {"Service": "service", "Federated": "identity_provider", "CanonicalUser": "canonical_user"}
_BROADEST_PREFIX = {4: 8, 6: 32}  # S3 calls a wider range of addresses public.


def named_in_principal(key: str, text: str) -> str:
    """The party that one value of a Principal names. `key` is AWS, Service, Federated or CanonicalUser."""
    if text == "*":
        return EVERYONE
    if key != "AWS":
        return f"{_TYPES[key]}:{text}"
    arn = Arn.parse(text)
    if arn is None:
        return f"account:{text}" if ACCOUNT_ID.fullmatch(text) else f"unique_id:{text}"
    if arn.account == "cloudfront":  # an origin access identity
        return f"service:{text}"
    if arn.resource == "root":
        return f"account:{arn.account}"
    if arn.resource.startswith("assumed-role/"):
        return f"session:{text}"
    return f"role:{text}" if arn.resource.startswith("role/") else f"user:{text}"


def named_in_condition(key: str, text: str) -> str | None:
    """The only party whose requests can give the key this value, if there is one. Its name may be `own`."""
    keys = catalog("condition_keys")
    party_type = keys["narrowing"].get(key)
    if party_type is None:
        provider, _, claim = key.rpartition(":")
        is_subject = "." in provider and claim in keys["subject_claims"]
        if claim == "sub" and text.startswith(("*", "?")):  # It starts with the owner; a stranger chooses the rest.
            return None
        return "subject:some" if is_subject and _narrows_subject(text, keys["subject_prefixes"]) else None
    if text.lower().startswith(_OWN):
        return f"{party_type}:own"
    if party_type == "network":
        return f"network:{text}" if is_fixed(text) and (key != "aws:sourceip" or _is_narrow(text)) else None
    if party_type.endswith("organization"):
        found = _ORGANIZATION_ID.match(text)
        return found and f"{party_type}:{found[0]}"
    if party_type == "unique_id":
        name = text.partition(":")[0].removesuffix("*")
        return f"unique_id:{name}" if UNIQUE_ID.fullmatch(name) else _account("account", name)
    fields = text.split(":", 5)
    if bucket := _BUCKET.fullmatch(text):
        return f"source_bucket:{bucket[1]}"
    if len(fields) == 5 and fields[4].startswith("*"):  # The id could then be a part of anyone's resource's name.
        return None
    return _account(party_type, fields[4] if len(fields) > 4 else text)


def account_of(party: str) -> str | None:
    party_type, _, name = party.partition(":")
    if party_type in ("role", "user", "session"):
        return name.split(":")[4]
    return name if party_type in ("account", "source_account") else None


def _account(party_type: str, text: str) -> str | None:
    text = text.strip("*")  # An id has 12 digits, so a wildcard beside them matches nothing more.
    return f"{party_type}:{text}" if ACCOUNT_ID.fullmatch(text) else None


def _is_narrow(addresses: str) -> bool:
    try:
        network = ip_network(addresses, strict=False)
    except ValueError:
        return False
    return network.prefixlen >= _BROADEST_PREFIX[network.version]


def _narrows_subject(text: str, prefixes: list[str]) -> bool:
    for prefix in prefixes:
        if text.startswith(prefix) or prefix.startswith(text.rstrip("*")):
            return text[len(prefix) :][:1] not in ("", "*", "?")
    return any(character.isalnum() for character in text)
