"""`review`: runs reviews, and tells their findings, their verdicts and what memory added."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from casehub import CaseView, Event, Hub, PlanItemDeclined, PlanItemFailed
from casehub.case.explain.explanation import counted
from casehub.cli.exits import Exit, exit_for
from casehub.cli.options import SharedOptions
from casehub.cli.output import terminal
from casehub.review import PullRequest
from casehub.review.git.history import Reviewed, review_history
from casehub.review.git.local import LocalReview
from casehub.review.git.repository import Commit
from casehub.review.observer import verdicts

_VERDICTS = {"COMPLETED": "APPROVED", "FAILED": "REJECTED"}
_BAR = 30
_MOST_SHOWN = 5


async def proposal(shared: SharedOptions, hub: Hub, local: LocalReview, pr: PullRequest) -> Exit:
    terminal.show_status("Reviewing...")
    view = await local.review(hub, pr)
    if shared.json:
        terminal.result_json(view)
    elif view.erased:
        terminal.result(f"The review of this range, case {view.id[:8]}, has been erased.")
    else:
        for line in _report(view, await hub.case(view.id).events()):
            terminal.result(terminal.one_line(line))
    # A database's URL may hold a password.
    where = "" if "://" in shared.db else f" --db {shlex.quote(shared.db)}"
    where += "" if shared.tenant == "default" else f" --tenant {shlex.quote(shared.tenant)}"
    for task in await hub.tasks(case_id=view.id):
        terminal.note(f"To answer: casehub complete {task.id} APPROVED --as YOU{where}")
    if view.status == "FAULTED" or view.stalled:
        terminal.note(f"For more: casehub why {view.id[:8]}{where}")
    return exit_for([view.status])


async def history(
    shared: SharedOptions, hub: Hub, local: LocalReview, commits: list[Commit]
) -> Exit:
    """A rejection is the history's, and no failure of this run."""
    tally, new = Counter[str](), 0
    _show_progress(0, len(commits))
    async for done in review_history(hub, local.application, local.repository, commits):
        tally[_verdict(done.view)] += 1
        new += done.is_new
        if shared.json:
            terminal.result_json(done.view)
        else:
            for line in _history_lines(done):
                terminal.result(terminal.one_line(line))
        _show_progress(tally.total(), len(commits))
    counts = ", ".join(f"{count:,} {verdict.lower()}" for verdict, count in tally.most_common())
    terminal.note(f"{counted(len(commits), 'commit')}, {new:,} new: {counts or 'nothing to do'}.")
    return Exit.FAILED if tally["FAULTED"] else Exit.FINE


def _show_progress(done: int, total: int) -> None:
    filled = _BAR * done // max(total, 1)
    terminal.show_status(f"[{'#' * filled:<{_BAR}}] {done:,} of {total:,} commits")


def _history_lines(done: Reviewed) -> Iterator[str]:
    commit, view = done.commit, done.view
    yield f"{commit.sha[:10]}  {commit.date:%Y-%m-%d}  {_verdict(view):<8}  {commit.subject:.70}"
    serious = [each for each in _findings(view) if each.get("serious")]
    yield from (f"    {_finding(each)}" for each in serious[:_MOST_SHOWN])
    yield from (f"    It reverts {sha[:10]}, whose case is revised." for sha in done.reverts)
    for name, result in verdicts(view.working).items():
        if "outcome" not in result and _someone_failed(view):
            yield f"    The {name} review gave no verdict."
    if view.fault:
        yield f"    {view.fault}"


def _report(view: CaseView, events: list[Event]) -> Iterator[str]:
    pr, analysis = view.working["pr"], view.working.get("analysis") or {}
    yield f"{pr['repo']} {pr['baseSha'] or '':.10}..{pr['headSha']:.10} by {pr['contributor']}"
    modules = _some(pr["modules"])
    size = f"{counted(analysis.get('files', 0), 'file')}, {counted(pr['linesChanged'], 'line')}"
    yield size + (f", in {modules}" if modules else "")
    if findings := _findings(view):
        yield ""
        yield from map(_finding, findings)
    yield ""
    yield from _reviews(view, events)
    if unread := analysis.get("unreadPaths"):
        yield f"not read: {_some(unread)}"
    yield from _memory(view)
    yield ""
    yield f"{_verdict(view)}  (case {view.id[:8]}){_because(view)}"


def _findings(view: CaseView) -> list[dict[str, Any]]:
    findings = [
        {"review": name, **finding}
        for name, result in verdicts(view.working).items()
        for finding in result.get("findings", ())
    ]
    return sorted(findings, key=lambda each: (each.get("path") or "", each.get("line") or 0))


def _finding(finding: dict[str, Any]) -> str:
    place = ":".join(str(finding[part]) for part in ("path", "line") if finding.get(part))
    weight = "serious" if finding.get("serious") else "advice"
    source = " ".join(filter(None, [finding["review"], finding.get("rule")]))
    return f"{place or 'the change'}: {weight}: {finding.get('message')} [{source}]"


def _reviews(view: CaseView, events: list[Event]) -> Iterator[str]:
    for name, result in sorted(verdicts(view.working).items()):
        if outcome := result.get("outcome"):
            by = f" by {result['completedBy']}" if "completedBy" in result else ""
            more = f", with {result['omitted']:,} more findings" if result.get("omitted") else ""
            yield f"{name}: {outcome.lower()}{by}{more}"
    for event in events:
        if isinstance(event, PlanItemDeclined | PlanItemFailed):
            how = "declined" if isinstance(event, PlanItemDeclined) else "failed"
            name = (event.capability or event.binding).removesuffix("-review")
            yield f"{name}: {event.actor} {how}. {event.reason}"


def _memory(view: CaseView) -> Iterator[str]:
    memory = view.working["memory"]
    facts = [*memory["contributor"], *memory["modules"]]
    if not memory["available"]:
        yield "memory: unavailable, so the review went without it"
        return
    risks = [fact for fact in facts if fact["risk"]]
    content_did = (view.working.get("analysis") or {}).get("sensitive")
    added = risks and "security" in verdicts(view.working) and not content_did
    effect = ", which added the security review" if added else ""
    known = f"{counted(len(facts), 'fact')}, {len(risks) or 'none'} of risk{effect}"
    yield f"memory: {known if facts else 'nothing yet about this contributor or these modules'}"
    for fact in risks[:_MOST_SHOWN]:
        yield f"  {fact['createdAt']:.10}  {fact['about']}: {fact['text']}"
    if suggestion := view.episodic.get("suggestion"):
        similar = counted(len(view.episodic["precedents"]), "similar change")
        yield f"precedents: {suggestion['support']} of {similar} {suggestion['solution']}".lower()


def _because(view: CaseView) -> str:
    if view.fault:
        return f": {view.fault}"
    if view.status == "WAITING" and "person-wanted" in view.episodic["goals"]:
        large = view.working["pr"]["linesChanged"] > view.semantic.get("humanApprovalAbove", 0)
        why = "the change is large" if large else "some of the change went unjudged"
        return f": a person must decide, since {why}."
    return ""


def _verdict(view: CaseView) -> str:
    return "ERASED" if view.erased else _VERDICTS.get(view.status, str(view.status))


def _someone_failed(view: CaseView) -> bool:
    return any(each["lastOutcome"] == "FAILED" for each in view.episodic["workers"])


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_SHOWN]) + ", ..." * (len(names) > _MOST_SHOWN)
