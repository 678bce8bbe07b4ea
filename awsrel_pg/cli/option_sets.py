"""Sets of options that are declared once and taken by many commands.

A set is a function whose parameters are options. A command takes it by a parameter of the type
`Annotated[Result, OptionSet(function)]`, and receives what the function returns.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class OptionSet:
    read: Callable[..., object]


def with_option_sets(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each option of each set."""
    parameters: list[inspect.Parameter] = []
    sets: dict[str, OptionSet] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        marker = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(marker, OptionSet):
            sets[name] = marker
            parameters += inspect.signature(marker.read).parameters.values()
        else:
            parameters.append(parameter)

    def expanded(**given: Any) -> None:
        results = {}
        for name, option_set in sets.items():
            options = {option: given.pop(option) for option in inspect.signature(option_set.read).parameters}
            results[name] = option_set.read(**options)
        command(**given, **results)

    signature = inspect.Signature([parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters])
    vars(expanded)["__signature__"] = signature
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    expanded.__doc__ = command.__doc__
    return expanded
