"""A policy document, as the statements that are stored and the resources that it names."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import msgspec

from awsrel_pg.analyses.access import parties
from awsrel_pg.analyses.access.catalog import catalog
from awsrel_pg.analyses.access.conditions import ConditionReader, Malformed, Test, texts
from awsrel_pg.analyses.access.patterns import is_fixed, like
from awsrel_pg.analyses.access.tables import POLICIES, STATEMENTS, Statement
from awsrel_pg.analyses.facts import Facts
from awsrel_pg.aws.arn import MAX_ARN_LENGTH
from awsrel_pg.rules.documents import TooLarge, parse

MAX_DOCUMENT_CHARACTERS = 1_000_000  # AWS's own largest managed policies have about a tenth of this.
MAX_REPEATED_RESOURCES = 8
VERSION_WITH_VARIABLES = "2012-10-17"

_NO_POLICY = ("", '""', "null", "{}")
_QUEUE_PATH = re.compile(r"/(\d{12})/([^/]+)")
_VPC_ID = re.compile(r"vpce?-[0-9a-f]{8,17}")


class Name(NamedTuple):
    named: str
    written: str
    sid: str
    element: str


class Document(NamedTuple):
    key: str | None  # a hash of the statements, in which no secret is left
    statements: list[Statement]
    names: list[Name]
    problem: str | None


def unreadable(problem: str) -> Document:
    return Document(None, [], [], problem)


def add_policy(facts: Facts, holder: str, kind: str, name: str | None, document: Document) -> None:
    facts.add(POLICIES, holder, kind, name, document.key, document.problem)
    if document.key:
        facts.share(STATEMENTS, document.key, lambda: document.statements)


@lru_cache(maxsize=2048)  # Every account has the same thousand or so managed policies.
def read_document(cell: str, has_principals: bool) -> Document | None:
    """The policy in a cell, or None if the cell says that there is none."""
    if cell.strip() in _NO_POLICY:
        return None
    if len(cell) > MAX_DOCUMENT_CHARACTERS:
        return unreadable(f"it is longer than {MAX_DOCUMENT_CHARACTERS:,} characters")
    try:
        # API Gateway gives the inside of a JSON string, and a JSON column may hold the document as a string.
        value = parse(f'"{cell}"' if cell.startswith("{\\") else cell)
        if isinstance(value, str):
            value = parse(value)
    except TooLarge:
        return unreadable("it is nested too deeply")
    return normalise(value, has_principals) if isinstance(value, dict) else unreadable("it is not a JSON object")


def normalise(policy: dict[str, Any], has_principals: bool) -> Document:
    """A malformed statement is left out, and the first of them is the document's problem."""
    listed = policy.get("Statement")
    if not isinstance(listed, list | dict):
        return unreadable("it has no Statement")
    reader = _StatementReader(has_principals, variables=policy.get("Version") == VERSION_WITH_VARIABLES)
    statements: list[Statement] = []
    problem = None
    for position, statement in enumerate(listed if isinstance(listed, list) else [listed], 1):
        try:
            statements += list(reader.read(statement, position))
        except Malformed as error:
            problem = problem or f"in statement {position}, {error}"
    key = hashlib.blake2b(msgspec.json.encode(statements), digest_size=16).hexdigest() if statements else None
    return Document(key, statements, list(reader.names.values()), problem)


@lru_cache(maxsize=4096)
def resource_named(text: str) -> str | None:
    """The one resource that an ARN names, spelt as awsrel_name_in_policies spells it. None if it could be several."""
    if not text.startswith("arn:") or text.count(":") < 5 or len(text.encode()) > MAX_ARN_LENGTH:
        return None
    for pattern, replacement in _part_forms().get(text.split(":", 3)[2], ()):
        text, is_part = pattern.subn(replacement, text)
        if is_part:
            break
    return text if is_fixed(text) and not text.endswith(":root") else None


@cache
def _part_forms() -> dict[str, list[tuple[re.Pattern[str], str]]]:
    forms = defaultdict(list)
    for service, pattern, replacement in catalog("arns")["parts"]:
        forms[service].append((re.compile(pattern), replacement))
    return forms


class _StatementReader:
    def __init__(self, has_principals: bool, *, variables: bool) -> None:
        self._has_principals, self._variables = has_principals, variables
        self._conditions = ConditionReader(variables=variables)
        self.names: dict[tuple[str, str], Name] = {}

    def read(self, written: Any, position: int) -> Iterator[Statement]:
        if not isinstance(written, dict):
            raise Malformed("it is not an object")
        effect = str(written.get("Effect")).lower()
        if effect not in ("allow", "deny"):
            raise Malformed("its Effect is neither Allow nor Deny")
        sid = str(written.get("Sid") or f"#{position}")
        action_element, resource_element = _element(written, "Action"), _element(written, "Resource")
        if action_element is None or (resource_element is None and not self._has_principals):
            raise Malformed(f"it has no {'Resource' if action_element else 'Action'}")
        actions = [like(text.strip().lower()) for text in texts(written[action_element], action_element)]
        arns = texts(written[resource_element], resource_element) if resource_element else ["*"]
        self._note_names(arns, sid, resource_element or "")
        resources = [like(_completed(arn), variables=self._variables) for arn in arns]
        tests = [] if written.get("Condition") is None else self._read_condition(written["Condition"], sid)
        statement = Statement(
            sid=sid,
            service="*",
            is_allow=effect == "allow",
            actions=actions,
            not_actions=action_element == "NotAction",
            resources=resources,
            not_resources=resource_element == "NotResource",
            has_variables=any("${" in resource for resource in resources),
            principals=None,
            not_principals=False,
            conditions=_as_json(tests),
            audience=None,
            is_public=False,
        )
        yield from self._with_principals(statement, written, tests) if self._has_principals else _by_service(statement)

    def _read_condition(self, condition: Any, sid: str) -> list[Test]:
        tests = self._conditions.tests(condition)
        values = (listed for block in condition.values() for listed in block.values())
        for test, listed in zip(tests, values, strict=True):
            if not test.is_secret:
                self._note_names(texts(listed, "Condition"), sid, "Condition")
        return tests

    def _with_principals(self, statement: Statement, written: dict[str, Any], tests: list[Test]) -> Iterator[Statement]:
        """A session is stored as its role's sessions, with a test of the session's name."""
        element = _element(written, "Principal")
        if element is None:
            raise Malformed("it has no Principal")
        is_inverted = element == "NotPrincipal"
        named, session_names = [], defaultdict(list)
        for party in self._read_principal(written[element], statement.sid, element):
            if party.startswith("session:"):
                role, _, name = party.rpartition("/")
                session_names[role + "/"].append(name)
            else:
                named.append(party)
        if is_inverted or named:
            yield _addressed(statement, [*named, *session_names] if is_inverted else named, is_inverted, tests)
        for role, names in session_names.items():
            text = f"the session is {'not ' * is_inverted}named {' or '.join(names)}"
            operands = [like(name, wildcards=False) for name in names]
            with_name = [*tests, Test(text, "session name", "like", operands, is_negated=is_inverted)]
            yield _addressed(statement._replace(conditions=_as_json(with_name)), [role], False, with_name)

    def _read_principal(self, principal: Any, sid: str, element: str) -> Iterator[str]:
        for key, values in (principal if isinstance(principal, dict) else {"AWS": principal}).items():
            if key not in ("AWS", "Service", "Federated", "CanonicalUser"):
                raise Malformed(f"its {element} is of no known type")
            listed = texts(values, element)
            self._note_names(listed, sid, element)
            yield from (parties.named_in_principal(key, text) for text in listed)

    def _note_names(self, values: list[str], sid: str, element: str) -> None:
        for text in values:
            if element == "Condition":
                is_id = bool(_VPC_ID.fullmatch(text))
            else:  # AWS shows a principal's unique id in place of its ARN once it is deleted.
                is_id = element.endswith("Principal") and bool(parties.UNIQUE_ID.fullmatch(text))
            if named := text[:MAX_ARN_LENGTH] if is_id else resource_named(text):
                self.names.setdefault((named, sid), Name(named, text, sid, element))


def _element(statement: dict[str, Any], name: str) -> str | None:
    """Which of an element and its Not form the statement has."""
    if statement.get(f"Not{name}") is None:
        return None if statement.get(name) is None else name
    if statement.get(name) is not None:
        raise Malformed(f"it has both {name} and Not{name}")
    return f"Not{name}"


def _completed(arn: str) -> str:
    """AWS fills the missing fields of a short ARN with wildcards. SQS and API Gateway have short forms too."""
    if queue := _QUEUE_PATH.fullmatch(arn):
        return f"arn:*:sqs:*:{queue[1]}:{queue[2]}"
    if arn.startswith("execute-api:/"):
        return "arn:*:execute-api:*" + arn.removeprefix("execute-api:")
    return arn + ":*" if arn.startswith("arn:") and arn.count(":") < 5 and not arn.endswith("*") else arn


def _as_json(tests: list[Test]) -> str | None:
    return msgspec.json.encode(tests).decode() if tests else None


def _by_service(statement: Statement) -> Iterator[Statement]:
    """A managed policy may list thousands of actions, of which a question needs only one service's."""
    actions = defaultdict(list)
    for action in statement.actions:
        service = action.partition(":")[0]
        actions["*" if "%" in service or "_" in service or len(service) > 100 else service].append(action)
    is_costly_to_repeat = statement.conditions or len(statement.resources) > MAX_REPEATED_RESOURCES
    if statement.not_actions or "*" in actions or (len(actions) > 1 and is_costly_to_repeat):
        yield statement
    else:
        yield from (statement._replace(service=service, actions=listed) for service, listed in actions.items())


def _addressed(statement: Statement, principals: list[str], is_inverted: bool, tests: list[Test]) -> Statement:
    if not statement.is_allow:
        return statement._replace(principals=principals, not_principals=is_inverted)
    is_open = is_inverted or parties.EVERYONE in principals
    audience = {parties.account_of(party) or party for party in principals if not party.startswith("service:")}
    if is_open:
        audience = _accounts_admitted(tests)
    elif any(party.startswith("service:") for party in principals):  # A service acts for whoever the conditions name.
        audience |= {parties.account_of(party) or party for test in tests for party in test.parties or () if party}
    return statement._replace(
        principals=principals,
        not_principals=is_inverted,
        audience=sorted(audience),
        is_public=is_open and not any(test.narrows_to for test in tests),
    )


def _accounts_admitted(tests: list[Test]) -> set[str]:
    for test in tests:
        accounts = [parties.account_of(party) for party in test.narrows_to]
        if accounts and all(accounts):
            return {account for account in accounts if account and account != "own"}
    return {parties.EVERYONE}
