"""The page's plots."""

from .geometry import Plot
from .pressure import Curve, pressure_plots
from .progress import progress_plots

__all__ = ["Curve", "Plot", "pressure_plots", "progress_plots"]
