"""Z3 with a resource limit in place of a timeout, so that every run decides the same."""

from functools import cache

import z3

RESOURCE_LIMIT = 20_000_000


def new_solver(limit: int = RESOURCE_LIMIT, context: z3.Context | None = None) -> z3.Solver:
    """What a context has seen can steer a later search, so by default each solver has its own."""
    solver = z3.SimpleSolver(ctx=context) if context else z3.Solver(ctx=z3.Context())
    solver.set("rlimit", limit)
    solver.set("ctrl_c", False)
    return solver


@cache
def shared_context() -> z3.Context:
    """For easy queries whose answers do not depend on the search. A new one costs milliseconds."""
    return z3.Context()
