"""Changes that keep real MIR valid, to fuzz around a user's own kernels."""

from .mutation import MUTATIONS, Mutation, apply_mutations, mutate

__all__ = ["MUTATIONS", "Mutation", "apply_mutations", "mutate"]
