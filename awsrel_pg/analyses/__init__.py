"""What a run derives besides the edges. facts.py says what an analysis is."""

from functools import cache

from awsrel_pg.analyses.facts import Analysis


@cache
def all_analyses() -> tuple[Analysis, ...]:
    """In the order of their link steps. They are imported late, because a question needs none of them."""
    from awsrel_pg.analyses import (
        access,
        addresses,
        delegations,
        implied,
        name_forms,
        network,
        repeats,
        states,
        tags,
        types,
        usage,
    )

    modules = access, addresses, delegations, implied, name_forms, network, repeats, states, tags, types, usage
    return tuple(module.ANALYSIS for module in modules)
