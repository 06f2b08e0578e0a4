from importlib import import_module

import pytest


@pytest.mark.parametrize("package", ["casehub", "casehub.server", "casehub.testing"])
def test_dir_lists_the_public_names(package):
    module = import_module(package)
    assert set(module.__all__) <= set(dir(module))
