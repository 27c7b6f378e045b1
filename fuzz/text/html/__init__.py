"""Merges campaign folders, and writes them up as one HTML page."""

from ...store.merging import Merged, merge_campaigns
from .destination import output_file
from .page import render_page

__all__ = ["Merged", "merge_campaigns", "output_file", "render_page"]
