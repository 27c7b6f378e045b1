"""Z3 with a resource limit in place of a timeout, so that every run decides the same."""

import z3

RESOURCE_LIMIT = 20_000_000


def new_solver(limit: int = RESOURCE_LIMIT) -> z3.Solver:
    """Each solver has its own context, as what a context has seen can steer a later search."""
    solver = z3.Solver(ctx=z3.Context())
    solver.set("rlimit", limit)
    solver.set("ctrl_c", False)
    return solver
