"""What a replay has found, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from casehub import Comparison, Replay, Status
from casehub.case.explain.explanation import counted
from casehub.case.model.state import FINAL
from casehub.cli.output import terminal
from casehub.cli.output.phrases import some_of, time_of

_MOST_NAMES = 4


def print_summary(replay: Replay, name: str, seconds: float) -> None:
    """Cases that change alike share a line, which says where the first of them parts."""
    terminal.result(
        f"{counted(replay.total, 'case')} under {name}, in {seconds:.1f} s. Nothing was stored."
    )
    width = len(f"{replay.total:,}") + 2
    if replay.total:
        terminal.result(f"{replay.unchanged:>{width},}  unchanged")
    alike: dict[str, list[Comparison]] = {}
    for each in replay.changed:
        alike.setdefault(change_of(each), []).append(each)
    for change, cases in sorted(alike.items(), key=lambda group: -len(group[1])):
        some = some_of([each.case_id for each in cases])
        terminal.result(f"{len(cases):>{width},}  {terminal.one_line(change)}  ({some})")
        if parting := cases[0].parting:
            terminal.result(f"{'':{width}}    first at: {terminal.one_line(str(parting))}")
    causes: dict[str, list[str]] = {}
    for case_id, cause in replay.skipped.items():
        causes.setdefault(cause.replace(f" {case_id}", ""), []).append(case_id)
    for cause, ids in causes.items():
        cause = terminal.one_line(cause)
        terminal.result(f"{len(ids):>{width},}  not replayed  ({some_of(ids)}): {cause}")
    if replay.tasks_before or replay.tasks_after:
        before, after = replay.tasks_before, replay.tasks_after
        terminal.result(f"Tasks for people: {before:,} before, {after:,} after.")
    if replay.needs:
        lacking = [f"{name} ({counted(count, 'case')})" for name, count in replay.needs.items()]
        terminal.result(f"No answer in the log for: {', '.join(lacking)}.")


def print_side_by_side(comparison: Comparison, name: str) -> None:
    terminal.table(("", "TIME (UTC)", "AS IT RAN", f"UNDER {name}"), _rows(comparison))
    verdict = change_of(comparison) if comparison.changed else "unchanged"
    terminal.result(f"{comparison.case_id}  {terminal.one_line(verdict)}")
    if comparison.parting:
        terminal.result(f"First at: {terminal.one_line(str(comparison.parting))}")
    if comparison.needs:
        terminal.result(f"No answer in the log for: {', '.join(comparison.needs)}.")


def change_of(comparison: Comparison) -> str:
    before, after = comparison.before, comparison.after
    was, would_be = (_standing(each.status, each.goals) for each in (before, after))
    if comparison.needs and after.status not in (*FINAL, Status.FAULTED, Status.SUSPENDED):
        return f"{was} → would wait for {_quoted(comparison.needs)}"
    differences = [
        *_differences(before.tasks, after.tasks, "asks"),
        *_differences(before.once, after.once, "does"),
        *_differences(before.undone, after.undone, "undoes"),
    ]
    return "; ".join([was if was == would_be else f"{was} → {would_be}", *differences])


def _standing(status: Status | None, goals: Sequence[str]) -> str:
    if status is None:
        return "refused at its start"
    if not goals:
        return status
    return ", ".join(goals) + ("" if status is Status.COMPLETED else f" ({status})")


def _differences(before: Sequence[str], after: Sequence[str], verb: str) -> Iterator[str]:
    """Without the keys of fan-outs, which would give each case a line of its own."""
    for one, other, words in (after, before, "also"), (before, after, "no longer"):
        if extra := Counter(one) - Counter(other):
            yield f"{words} {verb} {_quoted([name.partition('[')[0] for name in extra])}"


def _quoted(names: Sequence[str]) -> str:
    distinct = [f'"{name}"' for name in dict.fromkeys(names)]
    return ", ".join(distinct[:_MOST_NAMES] + ["..."] * (len(distinct) > _MOST_NAMES))


def _rows(comparison: Comparison) -> Iterator[tuple[str, str, str, str]]:
    """Marked as `diff --side-by-side` marks them. `~` is the same event at another time."""
    before, after = comparison.before.events, comparison.after.events
    texts = [each.text for each in before], [each.text for each in after]
    for _, i, j, k, n in SequenceMatcher(None, *texts).get_opcodes():
        for real, replayed in zip_longest(before[i:j], after[k:n]):
            if real and replayed and real.text == replayed.text:
                mark = "" if time_of(real.at) == time_of(replayed.at) else "~"
            else:
                mark = "|" if real and replayed else "<" if real else ">"
            at = time_of((replayed or real).at)
            yield mark, at, real.text if real else "", replayed.text if replayed else ""
