"""IAM's wildcards and policy variables, as the LIKE patterns that the evaluator compares with."""

import re

_LITERAL = {"\\": "\\\\", "%": "\\%", "_": "\\_", "{": "\\{"}  # With its brace escaped, text is never a variable.
_AS_LITERAL = str.maketrans(_LITERAL)
_AS_PATTERN = str.maketrans(_LITERAL | {"*": "%", "?": "_"})
_VARIABLE = re.compile(r"\$\{\s*+([^{},]++)(?:,\s*+'([^'{}]*+)'\s*+)?\}")


def like(text: str, *, wildcards: bool = True, variables: bool = False) -> str:
    """A variable is kept as `${key}` or `${key,default}`, with its key in lower case."""
    table = _AS_PATTERN if wildcards else _AS_LITERAL
    if not variables or "${" not in text:
        return text.translate(table)
    pieces, position = [], 0
    for variable in _VARIABLE.finditer(text):
        key, default = variable[1].strip().lower(), variable[2]
        pieces.append(text[position : variable.start()].translate(table))
        if key in ("*", "?", "$"):  # These three stand for the character itself.
            pieces.append(key)
        else:
            pieces.append(f"${{{key}}}" if default is None else f"${{{key},{default.translate(_AS_LITERAL)}}}")
        position = variable.end()
    return "".join([*pieces, text[position:].translate(table)])


def is_fixed(text: str) -> bool:
    return "*" not in text and "?" not in text and "${" not in text
