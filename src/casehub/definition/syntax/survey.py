"""A quick first look at a long YAML text, so that one that is over a limit is refused at once.

libyaml is some thirty times as fast as ruamel, but reads YAML 1.1. So it only measures, and never
counts more than the real reading would. Whatever it cannot parse is left to that reading.
"""


def first_excess(text: str, max_size: int, nesting: int) -> tuple[int, bool] | None:
    """The line at which a limit is passed, and whether that is the one on nesting."""
    import yaml  # type: ignore[import-untyped]

    anchored: dict[str | None, tuple[int, int]] = {}
    """The size and the depth of what each anchor stands for."""
    opened: list[tuple[str | None, int, int]] = []
    """For each open list or map: its anchor, the size before it, and the deepest level so far."""
    size = deepest = 0
    try:
        next_event = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text).get_event
        while event := next_event():
            kind = type(event)
            if kind is yaml.ScalarEvent:
                size += len(event.value) + 1
                if event.anchor:
                    anchored[event.anchor] = len(event.value) + 1, 0
            elif kind is yaml.AliasEvent:
                more, depth = anchored.get(event.anchor, (0, 0))
                size, deepest = size + more, max(deepest, len(opened) + depth)
            elif kind is yaml.SequenceStartEvent or kind is yaml.MappingStartEvent:
                opened.append((event.anchor, size, deepest))
                size, deepest = size + 2, len(opened)
            elif kind is yaml.SequenceEndEvent or kind is yaml.MappingEndEvent:
                anchor, before, outer = opened.pop()
                anchored[anchor] = size - before, deepest - len(opened)
                deepest = max(deepest, outer)
            if size > max_size or deepest > nesting:
                return event.start_mark.line + 1, size <= max_size
    except (yaml.YAMLError, UnicodeError):
        pass
    return None
