from graphlib import TopologicalSorter

import grimp


def test_no_files_of_the_vision_library_import_each_other_in_a_circle():
    """import-linter holds the arrows between folders. This covers files, and imports made only for types."""
    graph = grimp.build_graph("compositor", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("compositor.core.document") < order.index("compositor.compose")
