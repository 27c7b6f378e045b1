"""Which cases a campaign tries: generated, mutated or found by Atheris, and steered by feedback."""

from .batches import Batch, Group, Job
from .explorer import Explorer
from .export import write_cases
from .feedback import Experience, Feedback
from .generated import case_source
from .kernels import load_kernels
from .reach import Reach
from .supply import Share, Supply

__all__ = [
    "Batch",
    "Experience",
    "Explorer",
    "Feedback",
    "Group",
    "Job",
    "Reach",
    "Share",
    "Supply",
    "case_source",
    "load_kernels",
    "write_cases",
]
