"""The verbs, and the module that holds each.

A verb's module imports the engine, which takes longer than all of `casehub --help`. So the help
is made from this table, and only the module of the verb that runs is ever loaded.
"""

from typing import NamedTuple


class Verb(NamedTuple):
    module: str
    """In this package. It has a function of the verb's name, or a `Typer` called `group`."""
    summary: str
    is_group: bool = False


VERBS = {
    "init": Verb("init", "Write a small project that runs."),
    "check": Verb("definitions", "Print the errors and warnings of definitions."),
    "graph": Verb("definitions", "Draw who feeds whom, in Mermaid."),
    "schema": Verb("definitions", "Print the JSON Schema of definitions, for editors."),
    "run": Verb("run", "Run a case, or one for each line, item or row of a file."),
    "work": Verb("run", "Run workers, observers and timers until stopped."),
    "cases": Verb("queries", "List cases, newest first."),
    "faults": Verb("queries", "Count the faults that wait for a retry, by cause."),
    "show": Verb("queries", "Print a case's status and panels."),
    "log": Verb("queries", "Print a case's events, oldest first."),
    "why": Verb("queries", "Say why a case is where it is, and what would move it."),
    "tasks": Verb("queries", "List the open tasks that you could complete, oldest first."),
    "stats": Verb("stats", "Say how the cases of a definition ended, and where their time went."),
    "trust": Verb("queries", "List how far each worker is trusted with each capability."),
    "roster": Verb("queries", "List the workers and observers that processes have brought."),
    "signal": Verb("actions", "Write a value into a case."),
    "send": Verb("actions", "Send a message to the worker that waits for its reference."),
    "complete": Verb("actions", "Answer a task or a gate."),
    "claim": Verb("people", "Take a task, so that nobody else can answer it."),
    "assign": Verb("people", "Give a task to someone."),
    "unclaim": Verb("people", "Offer a task to all its candidates again."),
    "comment": Verb("people", "Leave a note on a case."),
    "comments": Verb("people", "Print a case's comments, oldest first."),
    "retry": Verb("actions", "Go on from a fault, and try parked undos and observers again."),
    "cancel": Verb("actions", "End a case, with its work, tasks, timers and sub-cases."),
    "suspend": Verb("actions", "Start nothing more in a case until it is resumed."),
    "resume": Verb("actions", "Let a suspended case go on."),
    "migrate": Verb("migrate", "Move open cases to another definition."),
    "replay": Verb("replay", "Say what past cases would have done under another definition."),
    "export": Verb("export", "Print a case for an auditor, or cases as an event log in CSV."),
    "copy": Verb("copy", "Copy a whole hub between SQLite and PostgreSQL."),
    "revise": Verb("actions", "Record how a closed case really turned out."),
    "erase": Verb("retention", "Erase someone from cases, memory and what was learned."),
    "prune": Verb("retention", "Delete cases that ended long ago, except those under a hold."),
    "hold": Verb("retention", "Keep a case from being erased or pruned."),
    "release": Verb("retention", "Lift a case's hold."),
    "serve": Verb("serve", "Run jobs, and serve the pages and the HTTP API."),
    "mcp": Verb("serve", "Run jobs, and offer an agent tools over standard input and output."),
    "review": Verb("review", "Review a range of commits, or a repository's history."),
    "memory": Verb("memory", "Add, search, move and erase memories.", is_group=True),
    "token": Verb("token", "Give and take away access to the server.", is_group=True),
}
