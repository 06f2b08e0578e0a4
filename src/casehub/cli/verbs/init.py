"""The verb `init`."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from casehub import InvalidInput
from casehub.cli.output import terminal

_ORDERS = ("order.json", "large-order.json")


def init(
    folder: Annotated[str, Argument(metavar="DIR", help="It may exist already.")],
    python: Annotated[bool, Option("--python", help="Write the case as a plan, not YAML.")] = False,
) -> None:
    """Write a small project that runs."""
    names = ("plan.py",) if python else ("case.yaml", "workers.py")
    starter = [files("casehub.cli") / "starter" / name for name in (*names, *_ORDERS)]
    root = Path(folder)
    try:
        if taken := sorted(each.name for each in starter if (root / each.name).exists()):
            raise InvalidInput(f"{folder} already has {', '.join(taken)}. Name another folder.")
        root.mkdir(parents=True, exist_ok=True)
        for each in starter:
            (root / each.name).write_bytes(each.read_bytes())
    except OSError as error:
        raise InvalidInput(f"{folder}: cannot write a project here: {error.strerror}.") from None
    terminal.note(f"Wrote {', '.join(sorted(each.name for each in starter))}. Now run:")
    # A folder whose name begins with a dash would be read as an option.
    inside = "./" * str(root).startswith("-")
    *code, data = (shlex.quote(f"{inside}{root / name}") for name in (*names, "order.json"))
    terminal.result(f"casehub run {' --workers '.join(code)} --input {data}")
