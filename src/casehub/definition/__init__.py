"""Case definitions: YAML in, a checked and frozen model out."""

from casehub.definition.analysis.flow import writers_of
from casehub.definition.analysis.graph import mermaid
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
from casehub.definition.syntax.keys import json_schema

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
