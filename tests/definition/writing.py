"""Short ways to write a definition in a test."""

from pathlib import Path
from textwrap import dedent, indent

import pytest

from casehub.definition import parse_definition
from casehub.errors import DefinitionError

FILES = Path(__file__).parent / "files"


def source(spec="", top=""):
    """The first line of `spec` is line 3."""
    return f"name: test\nspec:\n{indent(dedent(spec).strip(), '  ')}\n{dedent(top)}"


def define(spec="", top=""):
    return parse_definition(source(spec, top), file="case.yaml")


def problems(spec="", top=""):
    return problems_in(source(spec, top))


def problems_in(text, **options):
    with pytest.raises(DefinitionError) as refusal:
        parse_definition(text, file="case.yaml", **options)
    return str(refusal.value).split("\n")


def one_binding(keys, capability=""):
    """A spec whose binding `b` is on line 4."""
    return f"capabilities: [{{name: work, {capability}}}]\nbindings: [{{name: b, {keys}}}]"


def binding(keys, capability=""):
    return define(one_binding(keys, capability)).bindings["b"]
