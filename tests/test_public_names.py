"""What a program may rely on. A line may be added to a `public_*.txt`, or gain an option with a
default. Anything else breaks a promise. To add: python -m tests.test_public_names"""

import dataclasses
import enum
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from fastapi.routing import iter_route_contexts

from casehub import definition
from casehub.cli.app import build_app
from casehub.server.app import _routes

HERE = Path(__file__).parent
MODULES = [
    "casehub",
    "casehub.agents",
    "casehub.agents.claude",
    "casehub.agents.langchain",
    "casehub.agents.pydantic_ai",
    "casehub.learning",
    "casehub.memory",
    "casehub.review",
    "casehub.review.github",
    "casehub.rules",
    "casehub.server",
    "casehub.testing",
]
MADE_BY_CASEHUB = {
    "BlockingCase",
    "BlockingHub",
    "Case",
    "Definition",
    "Hub",
    "Observer",
    "WorkContext",
    "Worker",
}
"""Their constructors are not for users."""
DOCUMENTED_OF_A_DEFINITION = ["namespace", "name", "qualified_name", "version", "title", "warnings"]


def signature(function):
    found = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in found.parameters.values()]
    text = str(found.replace(parameters=parameters, return_annotation=found.empty))
    return re.sub(r" at 0x[0-9a-f]+", "", text) + " async" * inspect.iscoroutinefunction(function)


def members(kind):
    if issubclass(kind, enum.Enum):
        return [f".{member.name}" for member in kind]
    if issubclass(kind, Exception):
        return [f" < {kind.__base__.__name__}"]
    if kind.__name__ == "Definition":
        known = {*vars(kind), *kind.__annotations__}
        return [f".{name}" for name in DOCUMENTED_OF_A_DEFINITION if name in known]
    if kind.__name__ == "MemoryContract":
        return []
    if kind.__name__ == "CasehubDurability":
        return [signature(kind)]  # Its members are Pydantic AI's to name and to call.
    own = [base for base in kind.__mro__ if base.__module__.startswith("casehub")]
    lines = [] if kind.__name__ in MADE_BY_CASEHUB else [signature(kind)]
    if dataclasses.is_dataclass(kind):
        lines += [f".{field.name}" for field in dataclasses.fields(kind) if field.name[0] != "_"]
    for name, member in {name: each for base in own for name, each in vars(base).items()}.items():
        if inspect.isfunction(member) or isinstance(member, classmethod):
            lines += [f".{name}{signature(getattr(kind, name))}"] * (name[0] != "_")
        elif isinstance(member, property):
            lines += [f".{name}"] * (name[0] != "_")
    return lines


def names():
    lines = set()
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            lines.add(path + (signature(value) if inspect.isfunction(value) else ""))
            if inspect.isclass(value):
                lines.update(path + line for line in members(value))
    for name in definition.__all__:
        # Its classes are made by the loader, so only their names are promised.
        value = getattr(definition, name)
        lines.add(
            f"casehub.definition.{name}{signature(value) if inspect.isfunction(value) else ''}"
        )
    return sorted(lines)


def commands(command=None, path="casehub"):
    """Each verb, with its arguments in order and a line for each of its flags."""
    command = command or typer.main.get_command(build_app())
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    lines = [" ".join([path, *map(argument, arguments)])]
    lines += [f"{path} {flag(each)}" for each in command.params if each not in arguments]
    for name, inner in getattr(command, "commands", {}).items():
        lines += commands(inner, f"{path} {name}")
    return sorted(lines)


def argument(parameter):
    text = (parameter.metavar or parameter.name).upper().strip("[].")
    text += "..." * (parameter.nargs != 1)
    return text if parameter.required else f"[{text}]"


def flag(parameter):
    traits = {
        "VALUE": not parameter.is_flag,
        "repeatable": parameter.multiple,
        "required": parameter.required,
        f"default={parameter.default}": parameter.default is not None and not parameter.is_flag,
        f"env={parameter.envvar}": parameter.envvar,
    }
    spellings = "/".join([*parameter.opts, *parameter.secondary_opts])
    return " ".join([spellings, *(trait for trait, holds in traits.items() if holds)])


def routes():
    """Each path and method, with a line for each parameter and each field of its body."""
    lines = set()
    for route in iter_route_contexts(_routes().routes):
        inputs = ["", *([] if route.include_in_schema else page_inputs(route))]
        path = route.path_format
        lines.update(f"{path} {verb} {each}".strip() for verb in route.methods for each in inputs)
    schema = _routes().openapi()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            inputs = [*operation.get("parameters", ()), *body_fields(operation, schema)]
            lines.update(f"{path} {method.upper()} {route_input(each)}" for each in inputs)
    return sorted(lines)


def page_inputs(route):
    """OpenAPI leaves the pages out."""
    takers = [route.dependant] if getattr(route, "dependant", None) else []
    takers += [each for taker in takers for each in taker.dependencies]
    return [f"query:{field.alias}" for taker in takers for field in taker.query_params]


def body_fields(operation, document):
    for content in operation.get("requestBody", {}).get("content", {}).values():
        for body in content["schema"].get("anyOf", [content["schema"]]):
            if "$ref" in body:
                body = document["components"]["schemas"][body["$ref"].rpartition("/")[2]]
            for name, schema in body.get("properties", {}).items():
                required = name in body.get("required", ())
                yield {"in": "body", "name": name, "required": required, "schema": schema}


def route_input(parameter):
    text = f"{parameter['in']}:{parameter['name']}" + " required" * parameter.get("required", False)
    default = parameter["schema"].get("default")
    return text if default is None else f"{text} default={default}"


SURFACES = {"public_names.txt": names, "public_commands.txt": commands, "public_routes.txt": routes}


@pytest.mark.parametrize("file", SURFACES)
def test_what_is_public_is_what_is_pinned(file):
    assert SURFACES[file]() == (HERE / file).read_text(encoding="utf-8").splitlines()


def test_opening_a_hub_loads_no_extra():
    program = "from casehub import *; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    packages = {name.partition(".")[0] for name in loaded.stdout.decode().split()}
    extras = "asyncpg pgqueuer fastapi httpx mcp onnxruntime graphiti_core pydantic_ai clips jpype"
    assert "msgspec" in packages
    assert packages.isdisjoint([*extras.split(), "langchain_core", "claude_agent_sdk", "numpy"])


if __name__ == "__main__":
    for file, surface in SURFACES.items():
        (HERE / file).write_text("\n".join(surface()) + "\n", encoding="utf-8")
