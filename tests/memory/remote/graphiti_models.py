"""Scripted models for the real Graphiti, which needs hosted ones otherwise.

The language model knows one form of sentence, "Ana works at Acme", which may go on with
"since 2020" and "until 2022". It knows that "secretly works at" is the same fact in other words,
and that a person has one employer at a time.
"""

import ast
import re

from graphiti_core.cross_encoder import CrossEncoderClient
from graphiti_core.embedder import EmbedderClient
from graphiti_core.llm_client import LLMClient

from tests.memory.remote.word_embedder import WordEmbedder

SENTENCE = re.compile(
    r"(?P<who>\w+) (?:secretly )?works at (?P<where>\w+)"
    r"(?: since (?P<since>\d{4}))?(?: until (?P<until>\d{4}))?"
)


class ScriptedModel(LLMClient):
    """`before` is awaited at each call, so that a test can fail or hold the model."""

    def __init__(self):
        super().__init__(None)
        self.calls = 0
        self.before = None

    async def generate_response(self, messages, response_model=None, **options):
        self.calls += 1
        if self.before:
            await self.before()
        return await self._generate_response(messages, response_model)

    async def _generate_response(self, messages, response_model=None, **options):
        return ANSWERS[response_model.__name__](messages[-1].content)


class ScriptedEmbedder(EmbedderClient):
    _words = WordEmbedder(256)

    async def create(self, input_data):
        return self._words.embed(input_data if isinstance(input_data, str) else input_data[0])

    async def create_batch(self, input_data_list):
        return [self._words.embed(text) for text in input_data_list]


class ScriptedReranker(CrossEncoderClient):
    async def rank(self, query, passages):
        return [(passage, 1.0) for passage in passages]


def section(prompt, tag):
    return re.search(f"<{tag}>\n(.*?)\n</{tag}>", prompt, re.DOTALL)[1]


def entities(prompt):
    sentences = SENTENCE.finditer(section(prompt, "TEXT"))
    names = dict.fromkeys(name for each in sentences for name in each.group("who", "where"))
    return {"extracted_entities": [{"name": name, "entity_type_id": 0} for name in names]}


def facts(prompt):
    return {
        "edges": [
            {
                "source_entity_name": each["who"],
                "target_entity_name": each["where"],
                "relation_type": "EMPLOYER",
                "fact": each[0].partition(" since")[0],
                "valid_at": each["since"] and f"{each['since']}-01-01T00:00:00Z",
                "invalid_at": each["until"] and f"{each['until']}-01-01T00:00:00Z",
            }
            for each in SENTENCE.finditer(section(prompt, "CURRENT_MESSAGE"))
        ]
    }


def duplicates_and_contradictions(prompt):
    new = SENTENCE.search(section(prompt, "NEW FACT"))
    same_entities = ast.literal_eval(section(prompt, "EXISTING FACTS"))
    others = ast.literal_eval(section(prompt, "FACT INVALIDATION CANDIDATES"))
    return {
        "duplicate_facts": [each["idx"] for each in same_entities],
        "contradicted_facts": [
            each["idx"] for each in others if each["fact"].startswith(f"{new['who']} ")
        ],
    }


ANSWERS = {
    "ExtractedEntities": entities,
    "ExtractedEdges": facts,
    "EdgeDuplicate": duplicates_and_contradictions,
    "NodeResolutions": lambda prompt: {"entity_resolutions": []},
    "EdgeTimestamps": lambda prompt: {},
    "SummarizedEntities": lambda prompt: {"summaries": []},
}
