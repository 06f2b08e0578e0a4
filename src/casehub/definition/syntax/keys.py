"""The definition format: every key, with its shape, its default and a line of help.

A key that the first release did not have is marked `later=True`.
"""

import copy

from casehub.definition.model import Merge
from casehub.definition.syntax.scalars import (
    CANDIDATE,
    CRON,
    DURATION,
    FLAG,
    INTERVAL,
    NAME,
    REFERENCE_PART,
    SHARE,
    TEXT,
    TITLE,
    ZONE,
    choice,
    count,
    number,
)
from casehub.definition.syntax.shapes import Data, Jq, Key, ListOf, MapOf, NumberOrJq, Record
from casehub.values import Json

JQ = Jq()
DATA = Data()
NAMES = ListOf(NAME, or_one=True)
CANDIDATES = ListOf(CANDIDATE, or_one=True)
POLICY = choice("REROUTE", "FAULT")

_NAMED = {
    "name": Key(NAME, "Unique among its kind.", required=True),
    "description": Key(TEXT, "For readers.", default=""),
}

_DEPENDENT = {
    "needs": Key(NAMES, "Bindings that must be done, and signals that must have come.", later=True),
    "uses": Key(NAMES, "Bindings that must be done or skipped.", later=True),
    "wording": Key(TEXT, "What `why` quotes in place of the condition.", default="", later=True),
}

ROUTING = Record(
    {
        "strategy": Key(choice("trust"), "How workers are ranked.", default="trust"),
        "threshold": Key(SHARE, "A worker trusted less is passed over.", default=0.0),
        "minObservations": Key(count(0), "Outcomes before the threshold applies.", default=5),
        "blend": Key(SHARE, "The weight of trust against spare capacity.", default=0.7),
        "newcomers": Key(FLAG, "Whether untried workers get a share.", default=True),
    }
)

CAPABILITY = Record(
    {
        **_NAMED,
        "inputProjection": Key(JQ, "What a worker receives.", alias="inputSchema"),
        "outputProjection": Key(JQ, "Turns a result into keys to write.", alias="outputSchema"),
        "outputPanel": Key(NAME, "The panel that takes the result.", default="working"),
        "routing": Key(ROUTING, "Choose among workers by their record."),
    },
    noun="capability",
)

CONTEXT_CHANGE = Record(
    {
        "filter": Key(JQ, "A guard, checked together with `when`."),
        "listenPanel": Key(NAME, "Consider the binding only when this panel changes."),
    }
)

SCHEDULE = Record(
    {
        "every": Key(INTERVAL, "The time between ticks."),
        "from": Key(
            choice("start", "guard"), "What `every` counts from.", default="start", later=True
        ),
        "cron": Key(CRON, "A cron line."),
        "timezone": Key(ZONE, "The cron line's time zone.", default="UTC"),
    },
    one_of=("every", "cron"),
)

TRIGGER = Record(
    {
        "contextChange": Key(CONTEXT_CHANGE, "After each change. This is the default."),
        "schedule": Key(SCHEDULE, "By the clock."),
    },
    exclusive=(("contextChange", "schedule"),),
)

OUTCOME_POLICY = Record(
    {
        "onDecline": Key(POLICY, "When a worker declines."),
        "onFailure": Key(POLICY, "When a worker or a sub-case fails."),
        "onExpired": Key(POLICY, "When time runs out."),
        "maxRerouteAttempts": Key(count(0), "How often work may be rerouted.", default=3),
    }
)

_TASK = {
    "title": Key(TITLE, "What people see. #{a.b} inserts a value."),
    "candidateGroups": Key(CANDIDATES, "Groups whose members may answer.", default=()),
    "candidateUsers": Key(CANDIDATES, "People who may answer.", default=()),
    "candidateUsersExpression": Key(JQ, "Gives more people who may answer.", later=True),
    "excludeUsers": Key(JQ, "Gives the people who may not answer."),
    "notBy": Key(NAMES, "Whoever answers these bindings may not answer.", default=(), later=True),
    "escalateTo": Key(CANDIDATES, "Who else may answer once it is overdue.", default=()),
    "outcomes": Key(NAMES, "The answers allowed.", default=()),
    "form": Key(DATA, "A JSON Schema for the answer's data, or a map from outcome to one."),
    "inputMapping": Key(JQ, "What the person is shown."),
    "expiresIn": Key(DURATION, "When it becomes overdue."),
    "expiresInExpression": Key(JQ, "Gives expiresIn."),
    "priority": Key(NumberOrJq(), "Higher is more urgent. A number, or gives one.", later=True),
    "scope": Key(NAME, "A label to filter by."),
    "scopeExpression": Key(JQ, "Gives scope."),
    "types": Key(NAMES, "Labels to filter by.", default=()),
}
_STATED_OR_COMPUTED = (("expiresIn", "expiresInExpression"), ("scope", "scopeExpression"))

HUMAN_TASK = Record(
    {**_TASK, "outputMapping": Key(JQ, "Turns the answer into keys to write.")},
    exclusive=_STATED_OR_COMPUTED,
)

GATE = Record({**_TASK, "when": Key(JQ, "Ask only if this holds.")}, exclusive=_STATED_OR_COMPUTED)

SUB_CASE = Record(
    {
        "namespace": Key(REFERENCE_PART, "The child definition's namespace."),
        "name": Key(REFERENCE_PART, "The child definition's name.", required=True),
        "version": Key(NAME, "The child definition's version."),
        "waitForCompletion": Key(FLAG, "Whether to wait for the child's end.", default=True),
        "inputMapping": Key(JQ, "The child's start input."),
        "outputMapping": Key(JQ, "Turns the child's working panel into keys to write."),
        "maxRecursionDepth": Key(count(0), "How deep sub-cases may nest.", default=10),
        "groupId": Key(NAME, "Children with one id form a group."),
        "totalInGroup": Key(count(1), "How many children the group has."),
        "requiredCount": Key(count(1), "How many of them suffice."),
        "onThresholdReached": Key(choice("KEEP", "CANCEL"), "What becomes of the others."),
    }
)

BINDING = Record(
    {
        **_NAMED,
        "on": Key(TRIGGER, "When the binding is considered."),
        "when": Key(JQ, "The guard."),
        **_DEPENDENT,
        "capability": Key(NAME, "Give the work to a worker."),
        "humanTask": Key(HUMAN_TASK, "Give the work to a person."),
        "subCase": Key(SUB_CASE, "Give the work to another case."),
        "contextWrite": Key(DATA, "Data merged into working at firing."),
        "inputProjectionOverride": Key(JQ, "Replaces the projection of the input."),
        "conflictResolverStrategy": Key(choice(*map(str, Merge)), "How a result meets a key."),
        "outcomePolicy": Key(OUTCOME_POLICY, "What to do when work goes wrong."),
        "evidence": Key(JQ, "What the result is about. A change retracts the result."),
        "once": Key(FLAG, "The work never runs twice, unless `undo` has run.", default=False),
        "undo": Key(NAME, "The capability that takes the result back.", later=True),
        "gate": Key(GATE, "A person approves before the worker runs."),
        "after": Key(DURATION, "How long the guard must hold first."),
        "forEach": Key(JQ, "Gives a list. Each element gets its own plan item."),
        "itemKey": Key(JQ, "Names an element. The default is its position."),
    },
    noun="binding",
    one_of=("capability", "humanTask", "subCase"),
)

GOAL = Record(
    {
        **_NAMED,
        "kind": Key(choice("success", "failure"), "What reaching it means."),
        "condition": Key(JQ, "The goal counts while this holds.", required=True),
        **_DEPENDENT,
    },
    noun="goal",
)

MILESTONE = Record(
    {
        **_NAMED,
        "condition": Key(JQ, "When it is reached.", required=True, alias="completionCriteria"),
        "entryCriteria": Key(JQ, "When its clock starts."),
        "slaDuration": Key(DURATION, "How long until it is overdue."),
    },
    noun="milestone",
)

GOAL_SET = Record(
    {
        "allOf": Key(NAMES, "Goals that must all hold."),
        "anyOf": Key(NAMES, "Goals of which one must hold."),
    },
    one_of=("allOf", "anyOf"),
)

COMPLETION = Record(
    {
        "success": Key(GOAL_SET, "When the case is COMPLETED."),
        "failure": Key(GOAL_SET, "When the case is FAILED. Checked first."),
        "doneWhen": Key(JQ, "When the case is COMPLETED, without goals."),
        "settled": Key(FLAG, "Complete only when all is settled.", default=False, later=True),
    },
    exclusive=(("success", "doneWhen"),),
)

CBR = Record(
    {
        "features": Key(MapOf(JQ), "What makes two cases alike, by name."),
        "weights": Key(MapOf(number(1_000_000)), "Each feature's weight. The default is 1."),
        "similarity": Key(
            choice("weighted", "learned"), "How cases are compared.", default="weighted", later=True
        ),
        "topK": Key(count(1), "How many precedents to retrieve.", default=5),
        "minSimilarity": Key(SHARE, "Leave out precedents less alike than this.", default=0.0),
        "vectorWeight": Key(SHARE, "The share that the problem's text has.", default=0.0),
        "problem": Key(JQ, "The case in words. The default is its features."),
        "solution": Key(JQ, "What was decided. The default is the goals reached."),
        "domain": Key(NAME, "The memory domain that precedents go to.", default="precedents"),
        "caseType": Key(NAME, "Cases of one type are compared. The default is the name."),
        "timing": Key(choice("case-lifetime"), "Retrieve once, at the start."),
    }
)

SIGNAL = Record(
    {
        "path": Key(TEXT, "A dotted path.", required=True),
        "when": Key(JQ, "The signal is expected while this holds."),
        "schema": Key(DATA, "A JSON Schema for the signal's value.", later=True),
    },
    short_for="path",
)

LIMITS = Record(
    {
        "maxFirings": Key(count(1), "Firings of a binding with no outside input.", default=100),
    }
)

SPEC = Record(
    {
        "capabilities": Key(ListOf(CAPABILITY), "Kinds of work that workers offer.", default=()),
        "bindings": Key(ListOf(BINDING), "When each piece of work is needed.", default=()),
        "goals": Key(ListOf(GOAL), "Conditions that can end the case.", default=()),
        "milestones": Key(ListOf(MILESTONE), "Progress worth noting.", default=()),
        "completion": Key(COMPLETION, "What counts as done."),
        "signals": Key(ListOf(SIGNAL), "What the case expects from outside.", default=()),
        "cbr": Key(CBR, "Learn from similar closed cases."),
        "limits": Key(LIMITS, "Guards against endless loops."),
        "input": Key(DATA, "A JSON Schema for the start input.", later=True),
        "strict": Key(FLAG, "Take only what is declared from outside.", default=False, later=True),
    }
)

_ABOUT = {
    "domain": Key(NAME, "The memory domain.", required=True),
    "entityId": Key(JQ, "Gives the entity that it is about.", required=True),
}

RECALL = Record(
    {
        **_ABOUT,
        "recent": Key(count(1), "How many memories to recall.", default=10),
        "question": Key(JQ, "Gives a question to rank them by."),
        "distinct": Key(FLAG, "Recall each text only once.", default=False, later=True),
    }
)

REMEMBER = Record(
    {
        "on": Key(NAME, "A binding's name, or close.", default="close"),
        "when": Key(JQ, "Remember only if this holds."),
        **_ABOUT,
        "text": Key(JQ, "Gives the text to store.", required=True),
        "attributes": Key(MapOf(JQ), "Give the attributes to store, by name."),
        "key": Key(JQ, "Gives a key. A later memory with it replaces this one.", later=True),
    }
)

EPISODIC = Record(
    {
        "memory": Key(RECALL, "What to recall at the start."),
        "remember": Key(ListOf(REMEMBER), "What to store, and when.", default=()),
    }
)

PANEL = Record(_NAMED, noun="panel", short_for="name")

DEFINITION = Record(
    {
        "name": Key(REFERENCE_PART, "What cases are started by.", required=True),
        "namespace": Key(REFERENCE_PART, "Keeps equal names apart.", default="default"),
        "version": Key(NAME, "Taken as written: 1.10 is not 1.1.", default="0"),
        "dsl": Key(TEXT, "The version of the format.", default="0.1"),
        "title": Key(TEXT, "For readers.", default=""),
        "summary": Key(TEXT, "For readers.", default=""),
        "semanticData": Key(DATA, "Facts that stay fixed during a case."),
        "panels": Key(ListOf(PANEL), "Extra panels.", default=(), alias="layers"),
        "subjects": Key(ListOf(JQ, or_one=True), "Give whom the case is about.", default=()),
        "label": Key(TITLE, "What a case is called in lists. #{a.b} inserts a value.", later=True),
        "fields": Key(MapOf(JQ), "Give values to find cases by, by name.", later=True),
        "episodic": Key(EPISODIC, "Memory across cases."),
        "spec": Key(SPEC, "The work and the goals.", required=True),
    }
)


def json_schema() -> dict[str, Json]:
    """The format as JSON Schema, for an editor to complete and check keys by."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "casehub case definition",
        **copy.deepcopy(DEFINITION.schema()),
    }
