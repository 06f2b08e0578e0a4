"""SQL lives in `.sql` files, as statements that each follow a line `-- name: some_name`."""

import re
from importlib.resources import files

_NAME = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)
_COMMENT = re.compile(r"^--.*\n?", re.MULTILINE)


def named_statements(package: str, file: str) -> dict[str, str]:
    _, *parts = _NAME.split(files(package).joinpath(file).read_text(encoding="utf-8"))
    named = zip(parts[::2], parts[1::2], strict=True)
    return {name: _COMMENT.sub("", sql).strip() for name, sql in named}


def placeholders(count: int, first: int) -> str:
    """For an `IN` list of `count` parameters."""
    return ", ".join(f"${number}" for number in range(first, first + count))
