"""Reads sub-cases, and the groups that several bindings may share."""

from collections.abc import Iterable, Mapping

from casehub.definition.model import Group, SubCase
from casehub.definition.syntax.shapes import Section
from casehub.values import Json, show

_GROUP_KEYS = ("totalInGroup", "requiredCount", "onThresholdReached")


def read_sub_case(binding: Section, groups: Mapping[str, Group]) -> SubCase:
    section, group = binding.part("subCase"), _group_id(binding)
    return SubCase(
        namespace=section["namespace"],
        name=section["name"],
        version=section["version"],
        wait=section["waitForCompletion"],
        max_depth=section["maxRecursionDepth"],
        group=None if group is None else groups[group],
    )


def read_groups(bindings: Iterable[Section]) -> dict[str, Group]:
    """What one member says of its group holds for all, so the others need not repeat it."""
    members: dict[str, list[Section]] = {}
    for binding in bindings:
        section, group = binding.part("subCase"), _group_id(binding)
        if group is not None:
            members.setdefault(group, []).append(section)
        elif "groupId" not in section:
            for key in (key for key in _GROUP_KEYS if key in section):
                section.refuse(key, 'this describes a group, so it needs "groupId" beside it.')
    return {name: _group(name, sections) for name, sections in members.items()}


def _group_id(binding: Section) -> str | None:
    """The children of one `forEach` can be a group without naming it."""
    section = binding.part("subCase")
    fans_out = "forEach" in binding and any(key in section for key in _GROUP_KEYS)
    group: str | None = section["groupId"] or (binding["name"] if fans_out else None)
    return group


def _group(name: str, members: list[Section]) -> Group:
    total, required, threshold = (_agreed(name, members, key) for key in _GROUP_KEYS)
    for member in members:
        if not member["waitForCompletion"]:
            member.refuse("waitForCompletion", "a group waits for its children. Leave this out.")
        if total and (member["requiredCount"] or 0) > total:
            member.refuse("requiredCount", f"this cannot be more than totalInGroup, {total}.")
    return Group(id=name, total=total, required=required, cancel_rest=threshold == "CANCEL")


def _agreed(name: str, members: list[Section], key: str) -> Json:
    stating = [member for member in members if member[key] is not None]
    for member in stating[1:]:
        if member[key] != stating[0][key]:
            member.refuse(
                key,
                f"group {show(name)} has {member[key]} here and {stating[0][key]} on line "
                f"{stating[0].lines[key]}. Its members must agree.",
            )
    return stating[0][key] if stating else None
