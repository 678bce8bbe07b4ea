"""What a run derives besides the edges. facts.py says what an analysis is."""

import pkgutil
from functools import cache
from importlib import import_module

from awsrel_pg.analyses.facts import Analysis


@cache
def all_analyses() -> tuple[Analysis, ...]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return tuple(module.ANALYSIS for module in modules if hasattr(module, "ANALYSIS"))
