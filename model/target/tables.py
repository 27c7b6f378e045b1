"""Loads the tables that `make tables` extracts from the embedded LLVM."""

import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def tables() -> dict[str, Any]:
    return json.loads(gzip.decompress(Path(__file__).with_name("tables.json.gz").read_bytes()))
