"""YAML text to nodes, within limits.

ruamel parses, and the tree is built here from its events. That way size and depth are counted as
they grow, an alias is never copied, and no tag can make an object.
"""

import re
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from casehub.definition.report import Report
from casehub.definition.syntax.nodes import ListNode, MapNode, Node, ScalarNode
from casehub.definition.syntax.survey import first_excess
from casehub.limits import Limits
from casehub.values import show

_CORE = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", f"{_CORE}str", f"{_CORE}timestamp"}
_TAGS = {
    None,
    *_TEXT_TAGS,
    *(_CORE + name for name in ("null", "bool", "int", "float", "seq", "map")),
}
_COMMENT = re.compile(r":?[ \t]+(#.{0,20})")
_SURVEYED_FROM = 8000
"""Characters. ruamel reads fewer in a moment, and a megabyte in many seconds."""
_QUOTE_IT = "If this is an expression or text, put it in quotes."


def read_yaml(text: str, report: Report, limits: Limits, *, size_limit: str) -> Node | None:
    """Return the one document in `text`, or report why there is none.

    `size_limit` names the field of `limits` that bounds it, once aliases are expanded.
    """
    max_size = getattr(limits, size_limit)
    if len(text) > max_size or len(text.encode(errors="replace")) > max_size:
        report.error(1, f"the file is over the limit {size_limit} of {max_size:,} bytes.")
        return None
    tree = _Tree(text, report, limits, size_limit)
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _ShallowScanner
    yaml.max_flow_level = limits.nesting  # type: ignore[attr-defined]
    try:
        if len(text) > _SURVEYED_FROM and (excess := first_excess(text, max_size, limits.nesting)):
            line, is_too_deep = excess
            raise _too_deep(line, limits.nesting) if is_too_deep else tree.too_large(line)
        for event in yaml.parse(text):
            tree.add(event)
    except _Refused as refused:
        report.error(refused.line, refused.message)
    except MarkedYAMLError as error:
        report.error(*_syntax_problem(error, text))
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        report.error(line, f"YAML does not allow the control code U+{error.character:04X}.")
    except (AssertionError, OverflowError, ValueError):
        # ruamel lets these out for `%YAML 1.9` and for an escape such as "\UFFFFFFFF".
        report.error(tree.line, "this is not valid YAML: a directive or an escape is out of range.")
    else:
        if tree.root is None:
            report.error(1, "the file is empty.")
        return tree.root
    return None


@dataclass
class _Refused(Exception):
    line: int
    message: str


def _too_deep(line: int, nesting: int) -> _Refused:
    return _Refused(line, f"this is nested deeper than the limit nesting of {nesting}.")


class _ShallowScanner(Scanner):
    """The scanner reads a thousand brackets ahead of its first event, in quadratic time."""

    def fetch_flow_collection_start(self, TokenClass: Any, to_push: str) -> None:
        if self.flow_level >= self.loader.max_flow_level:
            raise _too_deep(self.reader.line + 1, self.loader.max_flow_level)
        super().fetch_flow_collection_start(TokenClass, to_push)


@dataclass
class _Open:
    """A list or a map whose end is still to come."""

    node: ListNode | MapNode
    start: Any
    key: ScalarNode | None = None
    merged: Node | None = None


class _Tree:
    def __init__(self, text: str, report: Report, limits: Limits, size_limit: str) -> None:
        self.root: Node | None = None
        self.line = 1
        self._text = text
        self._last_end = 0
        self._report = report
        self._nesting = limits.nesting
        self._size_limit = size_limit
        self._max_size: int = getattr(limits, size_limit)
        self._size = 0
        self._open: list[_Open] = []
        self._anchors: dict[str, Node] = {}

    def add(self, event: Any) -> None:
        self.line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            self._attach(self._count(self._aliased(event.anchor)))
        elif isinstance(event, events.ScalarEvent):
            self._finish(self._count(self._scalar(event)), event)
        elif isinstance(event, events.CollectionStartEvent):
            kind = MapNode if isinstance(event, events.MappingStartEvent) else ListNode
            node = kind(self.line, depth=1)
            self._count(node)
            self._open.append(_Open(node, event))
        elif isinstance(event, events.CollectionEndEvent):
            closed = self._open.pop()
            if closed.start.flow_style:
                closed.node.text = self._text[closed.start.start_mark.index : event.end_mark.index]
            if closed.merged and isinstance(closed.node, MapNode):
                self._merge(closed.node, closed.merged)
            self._finish(closed.node, closed.start)

    def too_large(self, line: int) -> _Refused:
        limit = f"the limit {self._size_limit} of {self._max_size:,} bytes"
        return _Refused(line, f"with its aliases expanded, the file is over {limit}.")

    def _scalar(self, event: Any) -> ScalarNode:
        text = event.value
        if not text.isascii():
            text = self._join_surrogates(text)
        quoted = event.style is not None or event.tag in _TEXT_TAGS
        if text:  # An absent value is marked at the next token, so its key's end stands for it.
            self._last_end = event.end_mark.index
        comment = None if quoted else _COMMENT.match(self._text, self._last_end)
        size = len(text.encode()) + 1
        return ScalarNode(self.line, text, size, 0, quoted, comment[1] if comment else "")

    def _join_surrogates(self, text: str) -> str:
        """JSON writes an emoji as two escapes, which YAML's scanner leaves apart."""
        try:
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            self._report.error(self.line, "this holds a lone surrogate, which is not Unicode text.")
            return text.encode(errors="replace").decode()

    def _aliased(self, anchor: str) -> Node:
        if anchor not in self._anchors:
            raise _Refused(
                self.line, f"the alias *{anchor:.60} has no finished &anchor before it. {_QUOTE_IT}"
            )
        return self._anchors[anchor]

    def _count(self, node: Node) -> Node:
        self._size += node.size
        if self._size > self._max_size:
            raise self.too_large(self.line)
        if len(self._open) + node.depth > self._nesting:
            raise _too_deep(self.line, self._nesting)
        return node

    def _finish(self, node: Node, event: Any) -> None:
        if event.tag not in _TAGS:
            tag = show(event.tag.replace(_CORE, "!!"))
            self._report.error(node.line, f"the YAML tag {tag} means nothing here. {_QUOTE_IT}")
        if event.anchor is not None:
            self._anchors[event.anchor] = node
        self._attach(node)

    def _attach(self, node: Node) -> None:
        if not self._open:
            self._set_root(node)
            return
        parent = self._open[-1]
        parent.node.size += node.size
        parent.node.depth = max(parent.node.depth, node.depth + 1)
        if isinstance(parent.node, ListNode):
            parent.node.elements.append(node)
        elif parent.key is not None:
            key, parent.key = parent.key, None
            if key.text == "<<" and not key.quoted and parent.merged is None:
                parent.merged = node
            else:
                self._put(parent.node, key, node)
        elif isinstance(node, ScalarNode):
            parent.key = node
        else:
            raise _Refused(node.line, f"a key must be text, not a list or a map. {_QUOTE_IT}")

    def _set_root(self, node: Node) -> None:
        if isinstance(node, ScalarNode) and node.is_null and not node.text:
            return
        if self.root is not None:
            raise _Refused(node.line, "a second YAML document starts here. Keep one to a file.")
        self.root = node

    def _put(self, target: MapNode, key: ScalarNode, value: Node) -> None:
        if key.text in target.members:
            first = target.key_lines[key.text]
            self._report.error(key.line, f"duplicate key {show(key.text)}, first on line {first}.")
        elif key.text == "<<" and not key.quoted:
            self._report.error(key.line, 'duplicate key "<<". Merge several as <<: [*a, *b].')
        else:
            if isinstance(value, ScalarNode) and value.is_null and not value.text:
                # The parser places a missing value at the next token, often lines further down.
                value.line = key.line
            target.members[key.text] = value
            target.key_lines[key.text] = key.line

    def _merge(self, target: MapNode, merged: Node) -> None:
        sources = merged.elements if isinstance(merged, ListNode) else [merged]
        maps = [source for source in sources if isinstance(source, MapNode)]
        if len(maps) < len(sources):
            self._report.error(target.line, 'the key "<<" merges maps, and nothing else.')
        # A map's own keys win, and then those of the earliest source.
        maps = [*reversed(maps), target]
        target.members = {key: node for each in maps for key, node in each.members.items()}
        target.key_lines = {key: line for each in maps for key, line in each.key_lines.items()}


def _syntax_problem(error: MarkedYAMLError, text: str) -> tuple[int, str]:
    mark = error.problem_mark or error.context_mark
    lines = text.rstrip("\n").split("\n")
    line = min(mark.line + 1 if mark else 1, len(lines))
    message = f"this is not valid YAML: {error.problem or error.context}"
    if error.context and error.context_mark and error.context_mark.line + 1 < line:
        message += f", {error.context} that starts on line {error.context_mark.line + 1}"
    written = lines[line - 1]
    if "\\t" in str(error.problem) or written.startswith("\t"):
        return line, f"{message}. Use spaces, not tabs."
    if written.startswith("```"):
        return line, f"{message}. Remove the Markdown fence."
    # After a key, a no-break space goes unnoticed until the next line.
    for suspect in (line, max(line - 1, 1)):
        if "\xa0" in lines[suspect - 1]:
            return line, f"{message}. Line {suspect} holds a no-break space; use plain ones."
    return line, f'{message}. Check the indentation, and quote text that holds any of : {{ [ " #'
