"""LangGraph on `AsyncSqliteSaver`, with each checkpoint on disk before the next step starts.

Each node is given only the keys that it reads. Loop's context is in a `DeltaChannel`, without which
every checkpoint would hold a copy of it.
"""

import os
from contextlib import asynccontextmanager
from typing import Annotated, TypedDict
from uuid import uuid4

import aiosqlite
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from benchmarks import steps
from benchmarks.peers import DURABLE


class Request(TypedDict):
    request: dict


class Intake(TypedDict):
    intake: dict


class Reviews(TypedDict):
    legal: dict
    risk: dict
    finance: dict


class Decision(TypedDict):
    decision: dict


class WState(Request, Intake, Reviews, Decision):
    pass


async def intake(state: Request):
    return {"intake": await steps.intake(state["request"])}


def reviewer(name):
    async def review(state: Intake):
        return {name: await steps.review(state["intake"])}

    return review


async def decide(state: Reviews):
    return {"decision": await steps.decide([state[name] for name in steps.REVIEWS])}


def w_graph():
    graph = StateGraph(WState, input_schema=Request, output_schema=Decision)
    graph.add_node(intake).add_node(decide).add_edge(START, "intake")
    for name in steps.REVIEWS:
        graph.add_node(name, reviewer(name)).add_edge("intake", name)
    return graph.add_edge(list(steps.REVIEWS), "decide").add_edge("decide", END)


def extended(items, writes):
    return [*items, *(item for write in writes for item in write)]


class Count(TypedDict):
    count: int
    steps: int


class LoopState(Count):
    context: Annotated[list, DeltaChannel(extended)]


async def increment(state: Count):
    count = steps.increment(state["count"])
    return Command(update={"count": count}, goto="increment" if count < state["steps"] else END)


def loop_graph():
    graph = StateGraph(LoopState, output_schema=Count)
    return graph.add_node(increment).add_edge(START, "increment")


class LangGraph:
    def __init__(self, saver):
        self._w = w_graph().compile(saver)
        self._loop = loop_graph().compile(saver)

    async def w(self, request):
        return (await _run(self._w, {"request": request}))["decision"]

    async def loop(self, context, steps):
        input = {"context": context, "count": 0, "steps": steps}
        return (await _run(self._loop, input, recursion_limit=steps + 1))["count"]


async def _run(graph, input, **config):
    thread = {"configurable": {"thread_id": uuid4().hex}}
    return await graph.ainvoke(input, thread | config, durability="sync")


@asynccontextmanager
async def open_system(address):
    """`address` is a path."""
    os.environ.update(LANGSMITH_TRACING="false", LANGSMITH_TRACING_V2="false")
    # The run reads this connection's settings from another thread.
    async with aiosqlite.connect(address, check_same_thread=False) as connection:
        await connection.executescript(DURABLE)
        saver = AsyncSqliteSaver(connection)
        await saver.setup()
        yield LangGraph(saver)
