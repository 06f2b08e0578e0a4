"""Case definitions: YAML in, a checked and frozen model out."""

from casehub.definition.flow import writers_of
from casehub.definition.graph import mermaid
from casehub.definition.keys import json_schema
from casehub.definition.loader import load_definition, parse_definition
from casehub.definition.model import (
    BUILT_IN_PANELS,
    Binding,
    Capability,
    Cbr,
    Completion,
    Definition,
    ExpectedSignal,
    Gate,
    Goal,
    GoalSet,
    Group,
    HumanTask,
    Merge,
    Milestone,
    OutcomePolicy,
    Policy,
    Problem,
    Recall,
    Remember,
    Routing,
    SubCase,
)
from casehub.definition.paths import split_path
from casehub.definition.schedule import Schedule

__all__ = [
    "BUILT_IN_PANELS",
    "Binding",
    "Capability",
    "Cbr",
    "Completion",
    "Definition",
    "ExpectedSignal",
    "Gate",
    "Goal",
    "GoalSet",
    "Group",
    "HumanTask",
    "Merge",
    "Milestone",
    "OutcomePolicy",
    "Policy",
    "Problem",
    "Recall",
    "Remember",
    "Routing",
    "Schedule",
    "SubCase",
    "json_schema",
    "load_definition",
    "mermaid",
    "parse_definition",
    "split_path",
    "writers_of",
]
