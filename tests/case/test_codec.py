"""The stored format. These bytes stand for logs that exist, so they are never edited."""

import pytest

from casehub import StorageError
from casehub.case.model.codec import decode_entries
from casehub.case.model.fold import fold
from casehub.case.model.state import State

OUTLINE = b"""[
    ["CaseStarted", null, ["working", "semantic", "episodic", "system"]],
    ["PlanItemOpened", "check", ["working"]],
    ["PlanItemCompleted", "check", ["working", "episodic"]],
    ["Signalled", null, ["working"]],
    ["BindingRetracted", "check", ["working"]],
    ["PlanItemOpened", "approve", []],
    ["PlanItemCompleted", "approve", ["working"]],
    ["GoalReached", null, ["episodic"]],
    ["CaseEnded", null, []]
]"""
DATA = b"""[
    {"definition": "hash", "actor": "ana", "input": {"sha": "a"}, "semantic": {"limit": 1}},
    {"context_write": {"busy": true}, "route": {"capability": "check", "worker": "ci"}},
    {"item": 2, "actor": "ci", "output": {"check": "green"}},
    {"actor": "ana", "path": ["working", "sha"], "value": "b"},
    {"reason": "its evidence has changed"},
    {"offer": {"definition": "hash", "title": "Merge?", "input_digest": "digest"}},
    {"item": 6, "actor": "bo", "output": {"approve": 9223372036854775809}, "via": "task"},
    {"goal": "approved"},
    {"status": "COMPLETED"}
]"""


def test_a_log_of_the_first_format_folds_without_its_definition():
    entries = decode_entries(9, 0, OUTLINE, DATA)
    midway = fold(State("id", "default"), entries[:3])
    state = fold(midway, entries[3:])
    assert midway.panels["working"] == {"sha": "a", "busy": True, "check": "green"}
    assert state.panels["working"] == {"sha": "b", "approve": 2**63 + 1}
    assert (state.status, state.panels["episodic"]["goals"]) == ("COMPLETED", ["approved"])


@pytest.mark.parametrize(
    ("outline", "data"),
    [(OUTLINE, b"[]"), (OUTLINE, DATA[:-9]), (OUTLINE.replace(b"Signalled", b"Unheard"), DATA)],
    ids=["too few", "cut off", "unknown type"],
)
def test_a_commit_that_cannot_be_read_is_a_storage_error(outline, data):
    with pytest.raises(StorageError, match="Event 9 of a case cannot be read"):
        decode_entries(9, 0, outline, data)
