"""Evidence recall@10 on LoCoMo, on SQLite, beside Mem0 with the same vectors.

    python -m benchmarks.memory_recall PATH/locomo.json

The file is a list of conversations, each with `turns` (`id`, `text`) and `questions` (`question`,
and `evidence`: the ids of the turns that answer it, as LoCoMo's authors labelled them). A turn is
one memory and a conversation one entity. Mem0 runs in process on Qdrant, extracting no facts. Its
keyword and entity boosts are off unless spaCy and fastembed are installed.
"""

import argparse
import hashlib
import json
import logging
import os
import random
import sys
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np

from casehub.memory import MemoryInput, MemoryQuery, open_memory_blocking

LIMIT = 10
CACHE = Path(__file__).resolve().parents[1] / ".services"


class EmbedOnce:
    """Gives every system the same vectors. They are most of the work, so they are kept on disk."""

    name = "benchmark"

    def __init__(self, model, texts):
        os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        from casehub.memory.onnx import OnnxEmbedder

        self.model = OnnxEmbedder(model)
        sample = [round(value, 3) for value in self.model.embed(texts[:1])[0]]
        kept = CACHE / f"vectors-{hashlib.sha256(repr((sample, texts)).encode()).hexdigest()}.npy"
        if not kept.exists():
            print(f"Embedding {len(texts):,} texts, this time only.", file=sys.stderr)
            CACHE.mkdir(exist_ok=True)
            np.save(kept, np.array(self.model.embed(texts), np.float32))
        self.vectors = dict(zip(texts, np.load(kept).tolist(), strict=True))

    def embed(self, texts):
        return [self.vectors.get(text) or self.model.embed([text])[0] for text in texts]


def recall(conversations, search):
    """The share of a question's evidence among the results, averaged over all questions."""
    return mean(
        len(evidence & set(search(f"conversation{n}", question["question"]))) / len(evidence)
        for n, conversation in enumerate(conversations)
        for question in conversation["questions"]
        if (evidence := set(question["evidence"]))
    )


def casehub_recall(conversations, embedder, *, shuffled=False):
    scope = {"domain": "chat", "tenant_id": "default"}
    inputs = [
        MemoryInput(entity_id=f"conversation{n}", text=turn["text"], key=turn["id"], **scope)
        for n, conversation in enumerate(conversations)
        for turn in conversation["turns"]
    ]
    if shuffled:
        random.Random(0).shuffle(inputs)
    with (
        tempfile.TemporaryDirectory() as folder,
        open_memory_blocking(Path(folder, "memory.db"), embedder=embedder) as memory,
    ):
        assert not memory.store_all(inputs).failures

        def search(entity, question):
            query = MemoryQuery(entity_ids=[entity], question=question, limit=LIMIT, **scope)
            return [found.key for found in memory.query(query)]

        return recall(conversations, search)


def mem0_recall(conversations, embedder, folder):
    os.environ |= {"MEM0_TELEMETRY": "false", "MEM0_DIR": folder}
    logging.getLogger("mem0").setLevel(logging.ERROR)
    from mem0 import Memory

    class SameVectors:
        def embed(self, text, memory_action=None):
            return embedder.embed([text])[0]

    def empty_mem0():
        # Mem0 insists on clients for both, but calls no LLM here, and its embedder is replaced.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        qdrant = {"path": ":memory:", "embedding_model_dims": len(SameVectors().embed("size"))}
        memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "llm": unused,
                "embedder": unused,
                "history_db_path": ":memory:",
            }
        )
        memory.embedding_model = SameVectors()
        return memory

    # One for each conversation, since Qdrant's in-process filter reads every row.
    memories = {}
    for n, conversation in enumerate(conversations):
        entity = f"conversation{n}"
        memory = memories[entity] = empty_mem0()
        for turn in conversation["turns"]:
            memory.add(turn["text"], user_id=entity, metadata={"turn": turn["id"]}, infer=False)

    def search(entity, question):
        found = memories[entity].search(question, filters={"user_id": entity}, top_k=LIMIT)
        return [result["metadata"]["turn"] for result in found["results"]]

    return recall(conversations, search)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2", help="hub name or folder")
    arguments = parser.parse_args()
    conversations = json.loads(arguments.path.read_bytes())
    embedder = EmbedOnce(
        arguments.model,
        [turn["text"] for each in conversations for turn in each["turns"]]
        + [question["question"] for each in conversations for question in each["questions"]],
    )
    with tempfile.TemporaryDirectory() as folder:
        peer = mem0_recall(conversations, embedder, folder)

    print(f"{'':36}recall@{LIMIT}  to Mem0")
    for name, value in {
        "Mem0, vectors": peer,
        "casehub, words": casehub_recall(conversations, None),
        "casehub, words, shuffled": casehub_recall(conversations, None, shuffled=True),
        "casehub, words and vectors": casehub_recall(conversations, embedder),
        "casehub, words and vectors, shuffled": casehub_recall(
            conversations, embedder, shuffled=True
        ),
    }.items():
        print(f"{name:36}{value:9.3f}{value / peer:8.2f}×")


if __name__ == "__main__":
    main()
