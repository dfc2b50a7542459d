from graphlib import TopologicalSorter

import grimp
import pytest


@pytest.mark.parametrize(
    ("package", "lower", "upper"),
    [("compositor", "core.document", "compose"), ("webapp", "jobs.models", "compositions.models")],
)
def test_no_files_import_each_other_in_a_circle(package, lower, upper):
    """import-linter holds the arrows between folders. This covers files, and imports made only for types."""
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index(f"{package}.{lower}") < order.index(f"{package}.{upper}")
