"""Telling an IAM policy from other text. A policy grants access to what it names, so it never gives an edge."""

import re
from typing import Any

_STATEMENT_KEYS = frozenset(["Action", "NotAction", "Principal", "NotPrincipal", "Resource", "NotResource"])
# For a policy that does not parse: cut short, YAML, or part of a script.
_EFFECT = re.compile(r"Effect(?:\W|%[0-9A-Fa-f]{2}){1,24}(?:Allow|Deny)\b")
_STATEMENTS = re.compile(r"""\bStatement[\\"']{0,8}+\s{0,8}+[:=](?:\s{0,200}+(?P<bracket>[\[{]))?""")
_BRACKET = re.compile(r"[\[\]{}]")
_LINE = re.compile(r"\n(?P<indent> *+)(?P<first>[^\s#])")
_POLICY_ID = re.compile(r"\bId\W{1,12}+arn:[^\s,]*+")  # SQS names a queue's policy after the queue


def is_policy(value: dict[str, Any]) -> bool:
    """Whether an object is an IAM policy or one of its statements. A WAF rule's `Statement` is neither."""
    if "Statement" in value:
        statements = value["Statement"]
        listed = statements if isinstance(statements, list) else [statements]
        return not listed or any(isinstance(statement, dict) and "Effect" in statement for statement in listed)
    return "Effect" in value and not _STATEMENT_KEYS.isdisjoint(value)


def without_policies(text: str) -> str:
    """A template or script without the statements in it. Nothing is left if it is unclear where one ends."""
    if not _holds_statement(text):
        return text
    kept, position = [], 0
    while start := _STATEMENTS.search(text, position):
        end = _end_of_brackets(text, start) if start["bracket"] else _end_of_block(text, start)
        kept.append(text[position : start.start() if _EFFECT.search(text, start.end(), end) else end])
        position = end
    rest = "\n".join([*kept, text[position:]])
    return "" if _holds_statement(rest) else _POLICY_ID.sub("", rest)


def _holds_statement(text: str) -> bool:
    return "Effect" in text and "Action" in text and _EFFECT.search(text) is not None


def _end_of_brackets(text: str, key: re.Match[str]) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, key.start("bracket")):
        depth += 1 if bracket[0] in "[{" else -1
        if not depth:
            return bracket.end()
    return len(text)


def _end_of_block(text: str, key: re.Match[str]) -> int:
    """In YAML, a key's value is indented further than the key, or is a list that is level with it."""
    column = key.start() - text.rfind("\n", 0, key.start()) - 1
    column -= text.endswith(('"', "'"), 0, key.start())
    for line in _LINE.finditer(text, key.end()):
        if len(line["indent"]) + (line["first"] == "-") <= column:
            return line.start()
    return len(text)


def is_policy_name(name: str) -> bool:
    """Whether a column or key holds a policy, or is one of the condition keys that only a policy has."""
    name = name.lower()
    return "policy_json" in name or name.startswith(("aws:source", "aws:principal"))
