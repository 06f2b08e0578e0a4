"""Small definitions for tests: from YAML with `define`, or from parts with `case_with`."""

import json
from textwrap import dedent, indent

from casehub.definition import parse_definition

_BINDING_KEYS = {
    *("on", "after", "contextWrite", "inputProjectionOverride", "conflictResolverStrategy"),
    *("outcomePolicy", "evidence", "once", "undo", "gate", "forEach", "itemKey"),
}
_TOP_KEYS = {
    *("namespace", "name", "version", "semanticData", "panels", "episodic", "subjects"),
    *("label", "fields"),
}


def define(spec, *, name="case", top="", version="1"):
    """A definition from the YAML under `spec:`, and any keys for the top level."""
    head = f"namespace: test\nname: {name}\nversion: '{version}'\n{dedent(top)}"
    return parse_definition(f"{head}\nspec:\n{indent(dedent(spec), '  ')}", file=f"{name}.yaml")


def work(name, when=None, *, input="{}", output=None, panel="working", **keys):
    """A binding with a capability of its name. Its result lands under that name, too."""
    place = f"{{{name}: {{($key): .}}}}" if "forEach" in keys else f"{{{name}: .}}"
    capability = {"name": name, "outputProjection": output or place, "outputPanel": panel}
    if input is not None:
        capability["inputProjection"] = input
    return _binding(name, when, "capability", capability, keys)


def task(name, when=None, **keys):
    """`keys` are those of a binding and of its `humanTask`."""
    return _binding(name, when, "humanTask", {}, keys)


def sub_case(name, child, when=None, **keys):
    """`keys` are those of a binding and of its `subCase`."""
    return _binding(name, when, "subCase", {"name": child}, keys)


def _binding(name, when, kind, action, keys):
    """With no guard given, it is needed until its result is there."""
    inner = {key: value for key, value in keys.items() if key not in _BINDING_KEYS}
    outer = {key: value for key, value in keys.items() if key in _BINDING_KEYS}
    guard = when or ("true" if "forEach" in keys else f".{name} == null")
    return {"name": name, "when": guard, kind: {**action, **inner}, **outer}


def source_with(*bindings, done=None, **keys):
    """`keys` are those of the top level and of `spec`. `done` is the completion's `doneWhen`."""
    capabilities = [each["capability"] for each in bindings if "capability" in each]
    undos = dict.fromkeys(each["undo"] for each in bindings if "undo" in each)
    spec = {
        "capabilities": [*capabilities, *({"name": name} for name in undos)],
        "bindings": [
            {**each, "capability": each["capability"]["name"]} if "capability" in each else each
            for each in bindings
        ],
        **({"completion": {"doneWhen": done}} if done else {}),
        **{key: value for key, value in keys.items() if key not in _TOP_KEYS},
    }
    top = {key: value for key, value in keys.items() if key in _TOP_KEYS}
    whole = {"namespace": "test", "name": "case", "version": "1", **top, "spec": spec}
    return json.dumps(whole, indent=1)


def case_with(*bindings, **keys):
    return parse_definition(source_with(*bindings, **keys), file=f"{keys.get('name', 'case')}.json")
