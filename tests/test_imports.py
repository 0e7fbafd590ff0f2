"""No module imports one that leads back to it. import-linter holds the layers, and this the rest."""

from graphlib import TopologicalSorter

import pytest

from laptops import WINE


@pytest.mark.skipif(WINE == "inside", reason="grimp needs bcryptprimitives.dll, which Wine 8 lacks")
def test_there_is_no_import_circle():
    import grimp

    graph = grimp.build_graph("bugbot", "bugbot_firmware", "bugbot_host", "bugbot_sim", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # which raises, and names any circle
    assert order.index("bugbot.errors") < order.index("bugbot_host.cli")
