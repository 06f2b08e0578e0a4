import pytest

from casehub.definition import split_path
from casehub.errors import InvalidInput

PANELS = ("working", "semantic", "episodic", "system", "extracted")


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("review", ("working", "review")),
        (".review.status", ("working", "review", "status")),
        ("working.working", ("working", "working")),
        ("extracted.a", ("extracted", "a")),
        (".semantic.a", ("semantic", "a")),
        (["files", "a.py", ""], ("working", "files", "a.py", "")),
    ],
)
def test_a_path_comes_back_panel_first(path, keys):
    assert split_path(path, PANELS) == keys


@pytest.mark.parametrize(
    "path", ["", ".", "a.", "..a", "a..b", "a[0]", "a. b", "\ud800", [], ["a", 0], None, b"a"]
)
def test_an_empty_or_malformed_path_is_refused(path):
    with pytest.raises(InvalidInput, match="path"):
        split_path(path, PANELS)


@pytest.mark.parametrize("path", ["working", ".extracted", ["system"]])
def test_a_panel_alone_is_refused(path):
    with pytest.raises(InvalidInput, match="whole panel"):
        split_path(path, PANELS)
