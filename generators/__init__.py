"""Random DAGs, regions and functions."""

from .building.vocabulary import samples
from .cases import BATCH_SIZE, Case, CaseSource, campaign_configs, case_name, joined
from .choices import ByteChoices, Choices, RandomChoices
from .dags import SHAPES, random_dag
from .functions import generate_function
from .options import CPUS, WITH_SPILLS, Feature, Options, draw_options, share_of_cases
from .steering import Avoided, Favoured, Steering

__all__ = [
    "BATCH_SIZE",
    "CPUS",
    "SHAPES",
    "WITH_SPILLS",
    "Avoided",
    "ByteChoices",
    "Case",
    "CaseSource",
    "Choices",
    "Favoured",
    "Feature",
    "Options",
    "RandomChoices",
    "Steering",
    "campaign_configs",
    "case_name",
    "draw_options",
    "generate_function",
    "joined",
    "random_dag",
    "samples",
    "share_of_cases",
]
