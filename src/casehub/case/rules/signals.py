"""Signals: writes from outside, which may stand in for a binding's result."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from msgspec.structs import replace

from casehub.case.model import commands, facts
from casehub.case.model.panels import ABSENT, Panels, lookup, put
from casehub.case.model.people.exclusions import Seat
from casehub.case.model.reader import guard_holds
from casehub.case.model.records import Claim
from casehub.case.model.state import LIVE
from casehub.case.rules import admission, remember, results, signalled_answers
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import subcases
from casehub.case.rules.reversal import retraction
from casehub.case.rules.signalled_answers import is_listed, is_live
from casehub.definition import Binding, HumanTask
from casehub.definition.analysis.answers import result_places
from casehub.definition.analysis.flow import overlap
from casehub.definition.paths import Steps
from casehub.errors import CasehubError, InvalidInput
from casehub.expr import Path, PathSet
from casehub.values import Json, show, show_path

_READ_ONLY = ("semantic", "episodic", "system")

_Evidence = dict[str, dict[str, str | None]]
"""By binding and key."""


def signal(draft: Draft, command: commands.Signal) -> None:
    state, path = draft.state, command.path
    _check_path(state.panels, path, draft.limits.nesting)
    if command.inside:
        # Results, evidence and schemas know a list only as a whole, so the whole is signalled.
        whole = _with(lookup(state.panels, path), path, command.inside, command.value)
        command = replace(command, value=whole, inside=())
    after = put(state.panels, path, command.value)
    admission.check_signal(draft.definition, state, path, after)
    matches = list(_matches(draft, path, after))
    outdated = _outdated(draft, matches, after)
    claims = _claims(draft, matches, after)
    # Anyone may wipe an answer with the news that voids it.
    answers = [each for each in matches if not _is_voided(draft, each, outdated, after)]
    signalled_answers.check_sender(draft, command, answers, claims, after)
    signatures = signalled_answers.sign(draft, command, claims, after)
    draft.require_room(command.size, after)

    for name, evidence in outdated.items():
        binding = draft.definition.bindings[name]
        items = [state.items[name][key] for key in evidence]
        retraction.retract(draft, binding, items, retraction.evidence_changed(binding), evidence)
    draft.emit(facts.Signalled(command.sender.id, path, command.value, claims, signatures))
    for claim in {(claim.binding, claim.key): claim for claim in claims}.values():
        try:
            _take_as_result(draft, command, claim)
        except CasehubError as error:
            draft.fault(str(error), claim.binding)


def _check_path(panels: Panels, path: Path, nesting: int) -> None:
    if len(path) - 1 > nesting:
        raise InvalidInput(
            f"The signal's path has {len(path) - 1:,} keys, over the limit nesting of {nesting}."
        )
    if path[0] in _READ_ONLY:
        raise InvalidInput(
            f"A signal cannot write {show_path(path)}: the {path[0]} panel is read-only. "
            f"For plain data of that name, write working.{'.'.join(path)}."
        )
    for depth in range(2, len(path)):
        parent = lookup(panels, path[:depth])
        if parent is not ABSENT and parent is not None and type(parent) is not dict:
            raise InvalidInput(
                f"A signal cannot write {show_path(path)}: {show_path(path[:depth])} holds "
                f"{show(parent)}, not an object. Signal that value as a whole."
            )


def _with(holder: Json, place: Steps, steps: Steps, value: Json) -> Json:
    """`holder`, which is at `place`, with `value` at the end of `steps`. No list grows."""
    if not steps:
        return value
    step, below = steps[0], (*place, steps[0])
    if isinstance(step, int) and type(holder) is list and -len(holder) <= step < len(holder):
        changed = holder.copy()
        changed[step] = _with(holder[step], below, steps[1:], value)
        return changed
    if isinstance(step, str) and (type(holder) is dict or holder is None):
        members = holder or {}
        return {**members, step: _with(members.get(step), below, steps[1:], value)}
    found = "is missing" if holder is None or holder is ABSENT else f"holds {show(holder)}"
    raise InvalidInput(
        f"A signal cannot write {show_path((*place, *steps))}: {show_path(place)} {found}. "
        "Signal that value as a whole."
    )


def _matches(draft: Draft, path: Path, after: Panels) -> Iterator[Claim]:
    """Each place of a binding's result that the signal writes, in whole or in part."""
    before = draft.state.panels
    for binding in draft.definition.bindings.values():
        places = list(_places(binding, path, before, after))
        for key, place in _places_by_item(draft, binding, path, places, after) or places:
            if len(path) > len(place):
                # Without this, one field at a time would get round candidates and evidence.
                if _is_part_of_result(binding, place, path):
                    yield Claim(binding.name, key, path)
            elif lookup(before, place) is not ABSENT or lookup(after, place) is not ABSENT:
                yield Claim(binding.name, key, place)


def _places(
    binding: Binding, path: Path, before: Panels, after: Panels
) -> Iterator[tuple[str, Path]]:
    """The binding's keys and their places, as far as they lie on one line with `path`."""
    for steps in result_places(binding):
        if any(step is not None and step != at for step, at in zip(steps, path, strict=False)):
            continue
        keys = [""]
        if None in steps:
            depth = steps.index(None)
            stem = tuple(step or "" for step in steps[:depth])
            holders = [lookup(panels, stem) for panels in (before, after)]
            found = {key: None for holder in holders if type(holder) is dict for key in holder}
            keys = [path[depth]] if len(path) > depth else list(found)
        for key in keys:
            place = tuple(key if step is None else step for step in steps)
            if place[: len(path)] == path[: len(place)]:
                yield key, place


def _places_by_item(
    draft: Draft, binding: Binding, path: Path, places: list[tuple[str, Path]], after: Panels
) -> list[tuple[str, Path]]:
    """The same for a fan-out of tasks whose mapping takes its keys from `$item`, not `$key`."""
    asks_many = binding.for_each and isinstance(binding.action, HumanTask)
    if not asks_many or not places or any(key for key, _ in places):
        return []
    try:
        keys = draft.read.elements(binding, after)
    except CasehubError:
        return []
    return [
        (key, place)
        for key in keys
        for place in signalled_answers.layout(draft, Seat(binding, key), after).places
        if overlap(place, path)
        if any(lookup(panels, place) is not ABSENT for panels in (draft.state.panels, after))
    ]


def _is_part_of_result(binding: Binding, place: Path, path: Path) -> bool:
    """Under the place there may also lie the evidence, and keys that the result never has."""
    written = binding.output.written
    if written and not PathSet(written).overlaps(PathSet([path[1:]])):
        return False
    inside = PathSet(read for read in binding.evidence_reads if len(read) > len(place))
    return not inside.overlaps(PathSet([path]))


def _claims(draft: Draft, matches: list[Claim], after: Panels) -> tuple[Claim, ...]:
    """One owner for each value: the binding that waits for it, else the one most strict."""

    def rank(claim: Claim) -> tuple[bool, bool, bool]:
        binding = draft.definition.bindings[claim.binding]
        asks = isinstance(binding.action, HumanTask)
        return is_live(draft, claim), binding.evidence is not None, asks

    owners: dict[Path, Claim] = {}
    for claim in sorted(matches, key=rank, reverse=True):
        if lookup(after, claim.path) is not ABSENT and is_listed(draft, claim, after):
            owners.setdefault(claim.path, claim)
    return tuple(owners[path] for path in sorted(owners))


def _outdated(draft: Draft, matches: list[Claim], after: Panels) -> _Evidence:
    """A signal may bring new evidence as it writes over a result. That result goes first."""
    before, outdated = draft.state.panels, _Evidence()
    for name, group in groupby(matches, lambda match: match.binding):
        binding, own, news = draft.definition.bindings[name], list(group), after
        if binding.evidence is None:
            continue
        for match in own:
            news = put(news, match.path, lookup(before, match.path))
        for match in own:
            item = draft.state.item(name, match.key)
            with suppress(CasehubError):  # The check of evidence that follows reports it.
                if (
                    item
                    and (now := draft.read.evidence(binding, match.key, news, item.evidence))
                    != item.evidence
                ):
                    outdated.setdefault(name, {})[match.key] = now
    return outdated


def _is_voided(draft: Draft, match: Claim, outdated: _Evidence, after: Panels) -> bool:
    return (
        match.key in outdated.get(match.binding, ())
        and lookup(after, match.path) is ABSENT
        and not draft.definition.bindings[match.binding].once
    )


def _take_as_result(draft: Draft, command: commands.Signal, claim: Claim) -> None:
    binding, panels = draft.definition.bindings[claim.binding], draft.state.panels
    item = draft.state.items[claim.binding][claim.key]
    evidence = draft.read.evidence(binding, claim.key, panels, item.evidence)
    if evidence != item.evidence:
        draft.emit(facts.EvidenceRead(evidence, claim.key), binding.name)
    live, value = item.phase in LIVE, lookup(panels, claim.path)
    whole = not binding.output.places or any(
        len(claim.path) <= 1 + len(place) for place in binding.output.places
    )
    asks = isinstance(binding.action, HumanTask)
    if asks and claim.key and not whole:
        whole = (
            claim.path in signalled_answers.layout(draft, Seat(binding, claim.key), panels).wholes
        )
    answers = (live or value is not None) if whole else (live and asks)
    # The guard of a fan-out speaks for all keys, so one key's answer need not turn it false.
    answers_a_key = whole and claim.key and value is not None
    if not answers or (
        not binding.prerequisites and guard_holds(binding, panels) and not answers_a_key
    ):
        return
    memories = remember.memories(draft, binding.name, panels)
    seen = draft.state.seen.get(item.id, panels)
    output = put({}, claim.path[1:], value)
    draft.cancel_child(item)
    completed = facts.PlanItemCompleted(
        item.id if live else None,
        command.sender.id,
        output,
        "signal",
        claim.key,
        binding.output_panel,
        evidence=evidence,
    )
    draft.emit(completed, binding.name)
    remember.queue(draft, memories)
    results.rest(draft, item, seen, output, deep=True)
    subcases.check_group(draft, binding)
