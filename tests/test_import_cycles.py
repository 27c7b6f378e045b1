"""No modules import each other in a circle, not even inside functions or only for types."""

import networkx as nx
from test_architecture import MAY_IMPORT, all_imports

from support import ROOT


def file_of(name):
    """The module that an imported name is, or comes from. None for one that is not ours."""
    path = ROOT.joinpath(*name.split("."))
    candidates = (f for p in (path, path.parent) for f in (p / "__init__.py", p.with_suffix(".py")))
    return next((str(file.relative_to(ROOT)) for file in candidates if file.is_file()), None)


def test_no_import_cycle():
    graph = nx.DiGraph(
        (str(file), imported)
        for package in MAY_IMPORT
        for file, name in all_imports(package)
        if (imported := file_of(name))
    )
    assert graph.has_edge("fuzz/pytest_plugin/options.py", "fuzz/pytest_plugin/items.py")
    assert next(nx.simple_cycles(graph), None) is None
