"""What a program may rely on. A line may be added to `public_names.txt`, or gain an option with a
default. Anything else breaks a promise. To add: python -m tests.test_public_names"""

import dataclasses
import enum
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

PINNED = Path(__file__).with_name("public_names.txt")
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
MADE_BY_CASEHUB = {"Case", "Definition", "Hub", "Observer", "WorkContext", "Worker"}
"""Their constructors are not for users."""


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
        return [f".{name}" for name in ("namespace", "name", "version", "title", "warnings")]
    if kind.__name__ == "MemoryContract":
        return []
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


def surface():
    lines = set()
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            lines.add(path + (signature(value) if inspect.isfunction(value) else ""))
            if inspect.isclass(value):
                lines.update(path + line for line in members(value))
    return sorted(lines)


def test_the_public_names_and_signatures_are_the_pinned_ones():
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


def test_opening_a_hub_loads_no_extra():
    program = "from casehub import *; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    packages = {name.partition(".")[0] for name in loaded.stdout.decode().split()}
    extras = "asyncpg pgqueuer fastapi httpx mcp onnxruntime graphiti_core pydantic_ai clips jpype"
    assert "msgspec" in packages
    assert packages.isdisjoint([*extras.split(), "langchain_core", "claude_agent_sdk", "numpy"])


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n", encoding="utf-8")
