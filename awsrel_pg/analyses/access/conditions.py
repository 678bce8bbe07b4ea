"""A statement's Condition, as a list of tests. The SQL type awsrel_iam_test has the same fields."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from ipaddress import ip_network
from typing import Any

from msgspec import Struct

from awsrel_pg.analyses.access.catalog import catalog
from awsrel_pg.analyses.access.parties import named_in_condition
from awsrel_pg.analyses.access.patterns import is_fixed, like

_OPERATOR = re.compile(r"(?:(forallvalues|foranyvalue):)?(.*?)(ifexists)?", re.DOTALL)
_QUANTIFIERS = {"forallvalues": "all", "foranyvalue": "any"}
_NUMBER = re.compile(r"[-+]?\d{1,30}(?:\.\d{1,30})?")
_ORDERS = {"equals": "=", "lessthan": "<", "lessthanequals": "<=", "greaterthan": ">", "greaterthanequals": ">="}
_COMPARISONS = {
    **dict.fromkeys(["stringequals", "stringlike", "arnequals", "arnlike", "binaryequals"], "like"),
    **dict.fromkeys(["stringequalsignorecase", "bool"], "ilike"),
    **{family + name: sign for family in ("numeric", "date") for name, sign in _ORDERS.items()},
    "ipaddress": "address",
    "null": "null",
}
_WITH_WILDCARDS = ("stringlike", "arnequals", "arnlike")
# The same comparisons with the caller's key first, where an outsider can be told from its value.
_MIRRORED = {
    ("aws:resourceaccount", "${aws:principalaccount}"): ("aws:principalaccount", "${aws:resourceaccount}"),
    ("s3:resourceaccount", "${aws:principalaccount}"): ("aws:principalaccount", "${aws:resourceaccount}"),
    ("aws:resourceorgid", "${aws:principalorgid}"): ("aws:principalorgid", "${aws:resourceorgid}"),
}


class Malformed(ValueError):
    """A policy breaks AWS's grammar. The message quotes none of it, since it may hold a secret."""


class Test(Struct, omit_defaults=True):
    """One operator, on one key."""

    text: str  # to show
    key: str
    comparison: str  # like, ilike, address, null, a sign such as <=, or unknown
    operands: list[str]
    is_negated: bool = False
    quantifier: str | None = None  # all or any
    if_exists: bool = False
    is_secret: bool = False
    parties: list[str | None] | None = None  # whom each operand names

    @property
    def narrows_to(self) -> list[str]:
        """The parties of which a request must be one to pass. Empty if anyone's can."""
        if self.is_negated or self.if_exists or self.quantifier == "all" or None in (self.parties or ()):
            return []
        return [party for party in self.parties or () if party]


class ConditionReader:
    """Reads the conditions of one document."""

    def __init__(self, *, variables: bool) -> None:
        self._variables = variables
        self._secrets: dict[str, int] = {}

    def tests(self, condition: Any) -> list[Test]:
        if not isinstance(condition, dict) or not all(isinstance(block, dict) for block in condition.values()):
            raise Malformed("its Condition is not an object of operators")
        return [
            self._test(operator, key, texts(values, "Condition"))
            for operator, block in condition.items()
            for key, values in block.items()
        ]

    def _test(self, operator: str, written_key: str, values: list[str]) -> Test:
        parts = _OPERATOR.fullmatch(operator.lower())
        assert parts
        name, key = parts[2].replace("not", "", 1), written_key.strip().lower()
        comparison = _COMPARISONS.get(name, "unknown")
        is_secret = key in catalog("condition_keys")["secret"]
        if is_secret and not (comparison == "null" and {value.lower() for value in values} <= {"true", "false"}):
            shown = "(hidden)"
            if comparison != "like" or not all(value == "*" or is_fixed(value) for value in values):
                comparison = "unknown"
            values = [value if value == "*" else self._stand_in(value) for value in values]
        else:
            shown = ", ".join(values)
        is_symmetric = self._variables and len(values) == 1 and not parts[1] and not parts[3]
        if is_symmetric and (mirrored := _MIRRORED.get((key, values[0].lower()))):
            key, values = mirrored[0], [mirrored[1]]
        try:
            operands = [self._operand(name, comparison, value) for value in values]
        except (ValueError, OverflowError):
            comparison, operands = "unknown", []
        parties = [named_in_condition(key, value) for value in values] if operands and comparison != "null" else []
        return Test(
            f"{operator} {written_key} {shown}".replace("\0", ""),
            key.replace("\0", ""),
            comparison,
            operands,
            is_negated=name != parts[2],
            quantifier=_QUANTIFIERS.get(parts[1]),
            if_exists=bool(parts[3]),
            is_secret=is_secret,
            parties=parties if any(parties) else None,
        )

    def _stand_in(self, secret: str) -> str:
        """Equal secrets in one document get equal stand-ins, so that its statements can still be compared."""
        return f"hidden {self._secrets.setdefault(secret, len(self._secrets))}"

    def _operand(self, operator: str, comparison: str, value: str) -> str:
        if comparison in ("like", "ilike"):
            return like(value, wildcards=operator in _WITH_WILDCARDS, variables=self._variables)
        if comparison == "address":
            return str(ip_network(value.partition("%")[0], strict=False))
        if comparison in ("null", "unknown"):
            return value.lower()
        if _NUMBER.fullmatch(value) and not (operator.startswith("date") and len(value) == 4):
            return str(Decimal(value))
        if not operator.startswith("date"):
            raise ValueError(value)
        moment = datetime.fromisoformat(value + "-01-01"[max(0, len(value) - 4) :])  # A year or a month will do.
        return str((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


def texts(value: Any, element: str) -> list[str]:
    """An element's values. AWS takes one value for a list of one, and a number or a boolean for its text."""
    found = []
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, str):
            found.append(one.replace("\0", ""))
        elif isinstance(one, bool | int | float):
            found.append(str(one).lower())
        else:
            raise Malformed(f"its {element} holds something other than text")
    return found
