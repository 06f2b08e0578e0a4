"""A signal that writes a task's answer is held to what completing the task would be."""

from collections.abc import Iterator, Sequence

from casehub.case.model import commands
from casehub.case.model.panels import ABSENT, Panels, lookup
from casehub.case.model.people import candidates
from casehub.case.model.people.exclusions import Exclusions, Proposal, Seat
from casehub.case.model.records import Claim, Offer, Signature
from casehub.case.model.state import LIVE, Phase
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import tasks
from casehub.definition import Binding, HumanTask
from casehub.definition.analysis.answers import SOMEONE, AnswerLayout, layout_of
from casehub.definition.analysis.flow import overlap
from casehub.definition.analysis.schemas import SchemaView
from casehub.definition.forms import form_for
from casehub.errors import CasehubError, Conflict, InvalidInput, PermissionDenied
from casehub.expr import Path
from casehub.identity import ADMIN, person_key
from casehub.values import Json, same, show, show_path

_PAST_THE_GATE = Phase.WORKING, Phase.WAITING, Phase.STUCK, Phase.COMPLETED, Phase.EXHAUSTED


def check_sender(
    draft: Draft,
    command: commands.Signal,
    matches: Sequence[Claim],
    claims: Sequence[Claim],
    after: Panels,
) -> None:
    """Only someone who could complete a task may write its answer.

    Where several tasks share a place, those that are open decide; with none open, any one will do.
    """
    asked: dict[Path, list[Claim]] = {}
    for claim in matches:
        if _needs_a_person(draft, claim):
            asked.setdefault(claim.path, []).append(claim)
    seats: dict[str, list[Seat]] = {}
    for claim in claims:
        if _leaves_a_result(draft, claim, after):
            seats.setdefault(claim.binding, []).append(_seat(draft, claim))
    exclusions = Exclusions(draft.read, draft.definition, draft.state)

    def refusal(seat: Seat) -> candidates.Refusal | None:
        proposal = Proposal(after, seats, _named_by_admin(draft, command, seat, after))
        return candidates.refusal(exclusions, seat, command.sender, proposal)

    for place, here in asked.items():
        waiting = [claim for claim in here if is_live(draft, claim) or _is_assigned(draft, claim)]
        deciding = waiting or here
        refusals = [refusal(_seat(draft, by)) for by in deciding]
        if any(refusals) if waiting else all(refusals):
            raise PermissionDenied(next(filter(None, refusals)).message)
        claim = deciding[0]
        if claim.key and lookup(after, place) is not ABSENT and not is_listed(draft, claim, after):
            raise Conflict(f'Binding "{claim.binding}" has no element "{claim.key}" to answer for.')


def sign(
    draft: Draft, command: commands.Signal, claims: Sequence[Claim], after: Panels
) -> tuple[Signature, ...]:
    """Check each answer that the signal gives, and say in it who gave it."""
    signatures: list[Signature] = []
    answers = (claim for claim in claims if _leaves_a_result(draft, claim, after))
    for claim in {(each.binding, each.key): each for each in answers}.values():
        seat = _seat(draft, claim)
        if isinstance(seat.binding.action, HumanTask) and not _is_a_repeat(draft, seat, after):
            if draft.definition.strict:
                _check_answer(draft, seat, after)
            signatures += _signatures(draft, command, seat, after)
    return tuple(signatures)


def is_live(draft: Draft, claim: Claim) -> bool:
    item = draft.state.item(claim.binding, claim.key)
    return item is not None and item.phase in LIVE


def is_listed(draft: Draft, claim: Claim, panels: Panels) -> bool:
    try:
        return claim.key in draft.read.elements(draft.definition.bindings[claim.binding], panels)
    except CasehubError:
        return False


def layout(draft: Draft, seat: Seat, panels: Panels) -> AnswerLayout:
    try:
        return layout_of(seat.binding, draft.read.variables(seat.binding, seat.key, panels))
    except CasehubError:
        return layout_of(seat.binding, {"item": None, "key": seat.key})


def _is_assigned(draft: Draft, claim: Claim) -> bool:
    item = draft.state.item(claim.binding, claim.key)
    return item is not None and item.id in draft.state.assignees


def _seat(draft: Draft, claim: Claim) -> Seat:
    return Seat(draft.definition.bindings[claim.binding], claim.key)


def _leaves_a_result(draft: Draft, claim: Claim, after: Panels) -> bool:
    """Null wipes a whole answer. In one field of an answer it is a value like any other."""
    seat = _seat(draft, claim)
    is_task = isinstance(seat.binding.action, HumanTask)
    places = layout(draft, seat, after).places if is_task else []
    return any(_is_given(lookup(after, place)) for place in (claim.path, *places))


def _needs_a_person(draft: Draft, claim: Claim) -> bool:
    """So does the result of work whose gate someone has, or in a strict case has yet to pass."""
    binding = draft.definition.bindings[claim.binding]
    if isinstance(binding.action, HumanTask) or (binding.gate and _is_assigned(draft, claim)):
        return True
    if not (binding.gate and draft.definition.strict):
        return False
    item = draft.state.item(claim.binding, claim.key)
    if item and item.phase in _PAST_THE_GATE:
        return False
    return (item is not None and item.phase is Phase.ASKING) or _would_ask(
        draft, binding, claim.key
    )


def _would_ask(draft: Draft, binding: Binding, key: str) -> bool:
    assert binding.gate
    panels, when = draft.state.panels, binding.gate.when
    try:
        return when is None or when.holds(panels, draft.read.variables(binding, key, panels))
    except CasehubError:
        return True


def _named_by_admin(
    draft: Draft, command: commands.Signal, seat: Seat, after: Panels
) -> str | None:
    if not (command.sender.has_role(ADMIN) and isinstance(seat.binding.action, HumanTask)):
        return None
    for path, value in layout(draft, seat, after).signature(SOMEONE).items():
        named = lookup(after, path)
        if value == SOMEONE and overlap(path, command.path) and type(named) in (str, int):
            return str(named) or None
    return None


def _is_a_repeat(draft: Draft, seat: Seat, after: Panels) -> bool:
    """Whether the signal only sends back an answer that stands, within a larger object."""
    before, item = draft.state.panels, draft.state.item(seat.binding.name, seat.key)
    if item is None or item.phase is not Phase.COMPLETED:
        return False
    try:
        if draft.read.evidence(seat.binding, seat.key, after, item.evidence) != item.evidence:
            return False
    except CasehubError:
        return False
    places = layout(draft, seat, after).places
    return bool(places) and all(same(lookup(before, at), lookup(after, at)) for at in places)


def _signatures(
    draft: Draft, command: commands.Signal, seat: Seat, after: Panels
) -> Iterator[Signature]:
    sender, where = command.sender, layout(draft, seat, after)
    named = _named_by_admin(draft, command, seat, after)
    if not sender.has_role(ADMIN):
        _check_names_nobody_else(command, seat, where, after)
    elif named is None and not draft.definition.strict:
        return
    person = named or sender.id
    for path, value in where.signature(person, certain=named is None).items():
        stated = overlap(path, command.path) and _is_given(lookup(after, path))
        if type(lookup(after, path[:-1])) is dict and (stated or named is None):
            value = lookup(after, path) if stated else value
            yield Signature(seat.binding.name, seat.key, person, path, value)


def _check_names_nobody_else(
    command: commands.Signal, seat: Seat, where: AnswerLayout, after: Panels
) -> None:
    sender = command.sender.id
    for path, own in where.signature(sender).items():
        named = lookup(after, path)
        if overlap(path, command.path) and _is_given(named) and not _is_one_person(named, own):
            raise PermissionDenied(
                f'"{sender}" may not answer for {seat} in the name of {show(named)}: only an admin '
                f"may name someone else. Leave out {show_path(path[1:])}."
            )


def _is_one_person(named: Json, own: Json) -> bool:
    if type(named) in (str, int) and type(own) is str:
        return person_key(str(named)) == person_key(own)
    return same(named, own)


def _is_given(value: Json) -> bool:
    return value is not ABSENT and value is not None


def _check_answer(draft: Draft, seat: Seat, after: Panels) -> None:
    """It must be one that the task's `outcomes` and `form` allow."""
    item, where = draft.state.item(seat.binding.name, seat.key), layout(draft, seat, after)
    task = (
        item.offer if item and item.offer and item.id in draft.state.asking else seat.binding.task
    )
    assert task
    answers = [lookup(after, path) for path in where.wholes]
    for answer in [each for each in answers if _is_given(each)] or answers[:1]:
        if type(answer) is not dict:
            raise InvalidInput(
                f'The answer for {seat} is an object, as in {{"outcome": …}}, '
                f"not {show(answer if _is_given(answer) else None)}."
            )
        tasks.check_answer(task, f"The task {seat}", *_outcome_and_data(task, answer))
    if answers:
        return
    if task.form is not None:
        raise InvalidInput(
            f"A signal cannot answer for {seat}: its outputMapping does not keep the answer whole, "
            "so the form cannot be checked. Complete the task instead."
        )
    if task.outcomes and not any(_shows(after, each) for each in where.verdicts.values()):
        raise InvalidInput(
            f"The signal is not what any outcome of {seat} would write. "
            f"Its outcomes are {', '.join(task.outcomes)}."
        )


def _outcome_and_data(task: Offer | HumanTask, answer: dict[str, Json]) -> tuple[Json, Json]:
    """As `complete_task` would be given them. With no outcomes, `outcome` may be a form's field."""
    data = {key: answer[key] for key in answer if key not in ("outcome", "completedBy")}
    outcome, form = answer.get("outcome"), SchemaView(form_for(task.form, None))
    if outcome is not None and not task.outcomes and "outcome" in form.fields:
        return None, {**data, "outcome": outcome}
    return outcome, data


def _shows(panels: Panels, writes: dict[Path, Json]) -> bool:
    return all(same(lookup(panels, path), value) for path, value in writes.items())
