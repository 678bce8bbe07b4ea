"""IAM's wildcards and policy variables, as the LIKE patterns that the evaluator compares with."""

import re

_VARIABLE = re.compile(r"\$\{\s*+([^{},]++)(?:,\s*+'([^'{}]*+)'\s*+)?\}")


def like(text: str, *, wildcards: bool = True, variables: bool = False) -> str:
    """A variable is kept as `${key}` or `${key,default}`, with its key in lower case."""
    convert = _as_pattern if wildcards else _as_literal
    if not variables or "${" not in text:
        return convert(text)
    pieces, position = [], 0
    for variable in _VARIABLE.finditer(text):
        key, default = variable[1].strip().lower(), variable[2]
        pieces.append(convert(text[position : variable.start()]))
        if key in ("*", "?", "$"):  # These three stand for the character itself.
            pieces.append(key)
        else:
            pieces.append(f"${{{key}}}" if default is None else f"${{{key},{_as_literal(default)}}}")
        position = variable.end()
    return "".join([*pieces, convert(text[position:])])


def _as_literal(text: str) -> str:
    """With its brace escaped, text is never a variable."""
    return text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_").replace("{", "\\{")


def _as_pattern(text: str) -> str:
    return _as_literal(text).replace("*", "%").replace("?", "_")


def is_fixed(text: str) -> bool:
    return "*" not in text and "?" not in text and "${" not in text
