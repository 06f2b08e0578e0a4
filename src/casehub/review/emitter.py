"""From a review's event to facts about its contributor, its reviewer and its modules.

Only the contributor's own fact holds their login, so erasing that entity is enough. Module facts
are recalled into other people's cases, so they name no person at all.
"""

import hashlib
import json

from casehub.memory import MemoryInput
from casehub.review.events import ReviewCompletedEvent, ReviewOutcome

DOMAIN = "software-review"


def contributor_entity(login: str) -> str:
    return f"contributor:{login}"


def module_entity(repo: str, module: str) -> str:
    return f"module:{repo}/{module}"


def review_facts(event: ReviewCompletedEvent) -> list[MemoryInput]:
    pr = event.pr
    facts = [_fact(event, contributor_entity(pr.contributor), pr.contributor, "contributor")]
    own = event.reviewer.casefold() == pr.contributor.casefold()
    if not own:
        facts.append(_fact(event, f"reviewer:{event.reviewer}", event.reviewer, "reviewer"))
    worker = None if own or event.by_person else event.reviewer
    return facts + [
        _fact(event, module_entity(pr.repo, module), worker, "reviewer") for module in pr.modules
    ]


def _fact(event: ReviewCompletedEvent, entity: str, actor: str | None, role: str) -> MemoryInput:
    pr = event.pr
    attributes = {
        "actor-id": actor,
        "actor-role": role,
        "outcome": event.outcome.value,
        "outcome-detail": event.detail,
        "capability": event.capability,
        "pr-number": str(pr.number),
        "pr-repo": pr.repo,
        "lines-changed": str(pr.lines_changed),
        "entity-type": entity.partition(":")[0],
    }
    return MemoryInput(
        entity_id=entity,
        domain=DOMAIN,
        tenant_id=event.tenant,
        case_id=event.case_id,
        text=_text(event),
        attributes={name: value for name, value in attributes.items() if value is not None},
        created_at=event.at,
        key=_key(event),
    )


def _text(event: ReviewCompletedEvent) -> str:
    pr = event.pr
    completed = event.outcome is ReviewOutcome.COMPLETED
    result = (event.detail or "no outcome") if completed else event.outcome.lower()
    name = f"#{pr.number}" if isinstance(pr.number, int) else pr.number
    return f"{event.capability} of {pr.repo} {name} ({pr.lines_changed:,} lines): {result}."


def _key(event: ReviewCompletedEvent) -> str:
    """The same verdict on the same commit is one fact, in however many cases it is given."""
    reviewer = None if event.by_person else event.reviewer
    parts = [event.pr.head_sha, event.capability, reviewer, event.outcome, event.detail]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
