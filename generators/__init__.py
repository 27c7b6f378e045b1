"""Random DAGs, regions and functions."""

from .cases import BATCH_SIZE, CaseSource, campaign_configs, case_name
from .choices import Choices, RandomChoices
from .dags import SHAPES, random_dag
from .functions import generate_function
from .options import CPUS, Feature, Options, draw_options

__all__ = [
    "BATCH_SIZE",
    "CPUS",
    "SHAPES",
    "CaseSource",
    "Choices",
    "Feature",
    "Options",
    "RandomChoices",
    "campaign_configs",
    "case_name",
    "draw_options",
    "generate_function",
    "random_dag",
]
