"""Merges campaign folders, and writes them up as one HTML page."""

from .merging import Merged, merge_campaigns
from .page import output_file, render_page

__all__ = ["Merged", "merge_campaigns", "output_file", "render_page"]
