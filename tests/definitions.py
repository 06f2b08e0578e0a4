"""Small definitions for tests."""

from textwrap import dedent, indent

from casehub.definition import parse_definition


def define(spec, *, name="case", top="", version="1"):
    """A definition from the YAML under `spec:`, and any keys for the top level."""
    head = f"namespace: test\nname: {name}\nversion: '{version}'\n{dedent(top)}"
    return parse_definition(f"{head}\nspec:\n{indent(dedent(spec), '  ')}", file=f"{name}.yaml")
