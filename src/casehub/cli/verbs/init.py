"""The verb `init`."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument

from casehub import InvalidInput
from casehub.cli.output import terminal


def init(folder: Annotated[str, Argument(metavar="DIR", help="It may exist already.")]) -> None:
    """Write a small project that runs."""
    starter = [each for each in (files("casehub.cli") / "starter").iterdir() if each.is_file()]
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
    case, workers, data = (
        shlex.quote(f"{inside}{root / name}") for name in ("case.yaml", "workers.py", "order.json")
    )
    terminal.result(f"casehub run {case} --workers {workers} --input {data}")
