"""A compiled plan as data, which is written out as YAML and read as nodes without parsing that."""

import json
import re
from collections.abc import Iterator
from typing import Self

from casehub.definition.syntax.nodes import ListNode, MapNode, Node, ScalarNode
from casehub.plans.mistakes import Site
from casehub.values import Json

_WORD = re.compile(r"(?!(null|true|false)$)[A-Za-z_]([\w./ -]*\w)?", re.ASCII | re.IGNORECASE)
_UNQUOTED_JQ = re.compile(r"(?!.*(: | #|:$| $))(\.(?!inf$|nan$)[a-z_]|[($]|\w+[ (])[ -~]*")


class Located(dict[str, Json]):
    """The keys that come from one declaration. Those with nothing to say are left out."""

    def __init__(self, site: Site, /, **keys: Json) -> None:
        super().__init__({k: v for k, v in keys.items() if v not in (None, "", []) or k == "needs"})
        self.site = site
        self.subject: str | None = None

    def called(self, subject: str) -> Self:
        """What messages call its declaration, as in `task "review"`."""
        self.subject = subject
        return self


def as_nodes(data: Json, line: int, files: dict[int, str]) -> Node:
    """With the lines of the plan, so that messages lead there. `files` gets each line's file."""
    if isinstance(data, Located):
        line = data.site.line
        files[line] = data.site.file
    if isinstance(data, dict):
        members = {key: as_nodes(member, line, files) for key, member in data.items()}
        return MapNode(line, members=members, key_lines=dict.fromkeys(members, line))
    if isinstance(data, list):
        return ListNode(line, elements=[as_nodes(each, line, files) for each in data])
    if isinstance(data, str):
        return ScalarNode(line, data, quoted=True)
    return ScalarNode(line, json.dumps(data, default=repr))


def as_yaml(data: dict[str, Json]) -> str:
    """Cases are pinned by this text, so no library's way of writing YAML has a say in it."""
    return "".join(f"{line}\n" for line in _lines(data))


def _lines(data: Json) -> Iterator[str]:
    is_map = isinstance(data, dict)
    for key, member in data.items() if is_map else enumerate(data):
        head = f"{_scalar(key)}:" if is_map else "-"
        if (flat := _on_one_line(member)) is not None:
            yield f"{head} {flat}"
            continue
        lines = _lines(member)
        yield head if is_map else f"- {next(lines)}"
        yield from (f"  {line}" for line in lines)


def _on_one_line(data: Json) -> str | None:
    if isinstance(data, dict):
        return None if data else "{}"
    if not isinstance(data, list):
        return data if isinstance(data, str) and _UNQUOTED_JQ.fullmatch(data) else _scalar(data)
    if any(isinstance(each, dict | list) for each in data):
        return None
    return f"[{', '.join(map(_scalar, data))}]"


def _scalar(value: Json) -> str:
    if not isinstance(value, str):
        return json.dumps(value, default=repr)
    if _WORD.fullmatch(value):
        return value
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return '"' + value.encode("unicode_escape").decode().replace('"', r"\"") + '"'
