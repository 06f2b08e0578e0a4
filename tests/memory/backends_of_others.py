"""Backends as a third party might write them."""

import threading
from dataclasses import replace
from uuid import uuid4

from casehub.memory import Memory, MemoryBackend
from casehub.memory.words import words


class ListBackend(MemoryBackend):
    """Blocking, with no capabilities, and with pages of 100."""

    name = "list"

    def __init__(self):
        self.memories = {}
        self.lock = threading.Lock()

    def write(self, memories):
        [new] = memories
        memory = Memory(id=uuid4().hex, **new._asdict())
        with self.lock:
            self.memories[new.tenant_id, new.entity_id, new.domain, new.key or memory.id] = memory
        return [memory.id]

    def query(self, query):
        found = [
            memory
            for memory in list(self.memories.values())
            if (memory.tenant_id, memory.domain) == (query.tenant_id, query.domain)
            and memory.entity_id in query.entity_ids
            and query.case_id in (None, memory.case_id)
            and query.attributes.items() <= memory.attributes.items()
            and (not query.since or memory.created_at >= query.since)
        ]
        if query.question:
            asked = set(words(query.question))
            found = [replace(each, score=len(asked & set(words(each.text)))) for each in found]
        return sorted(found, key=lambda each: (each.score, each.created_at), reverse=True)

    def scan(self, selection):
        selected = list(filter(selection.matches, list(self.memories.values())))
        for at in range(0, len(selected), 100):
            yield selected[at : at + 100]

    def erase(self, selection):
        with self.lock:
            slots = [slot for slot, memory in self.memories.items() if selection.matches(memory)]
            return [self.memories.pop(slot).id for slot in slots[:100]]


class ScriptedBackend(MemoryBackend):
    """Async. Every operation returns what `script` does, and is kept in `calls`."""

    name = "scripted"

    def __init__(self, script, **settings):
        self.script = script
        self.calls = []
        vars(self).update(settings)

    async def _answer(self, request):
        self.calls.append(request)
        return await self.script(request)

    write = query = erase = _answer

    async def prepare(self):
        """Needs no thread, so that a short deadline is missed only where the script says."""

    async def scan(self, selection):
        yield await self._answer(selection)


def failing(error, **settings):
    async def fail(request):
        raise error

    return ScriptedBackend(fail, **settings)


def answering(answer, **settings):
    async def reply(request):
        return answer

    return ScriptedBackend(reply, **settings)
