"""How memory on SQLite scales, with no embedder.

    python -m benchmarks.memory_scale

Two files are filled, 100 memories to an entity. Each batch also goes into a bare FTS5 table with
the same stemming and durability, and the two take turns. Then both files are queried in turns.
Making the `MemoryInput` objects, which checks their fields, is timed apart from `store_all`.
"""

import asyncio
import random
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from time import perf_counter

from casehub.memory import MemoryInput, MemoryQuery, open_memory

SIZES = (20_000, 200_000)
PER_ENTITY = 100
BATCH = 1_000
QUERIES = 500
SCOPE = {"domain": "notes", "tenant_id": "default"}

chance = random.Random(0)
VOCABULARY = [
    "".join(chance.choices(ascii_lowercase, k=chance.randint(3, 9))) for _ in range(20_000)
]
# Word frequencies follow Zipf's law, so most questions hold a word that is all over the file.
FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


def sentence(words):
    return " ".join(chance.choices(VOCABULARY, cum_weights=FREQUENCIES, k=words))


async def fill(memory, size, bare_path):
    """Seconds spent, by what they were spent on."""
    spent = Counter()
    with closing(sqlite3.connect(bare_path)) as bare:
        bare.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE VIRTUAL TABLE bare USING fts5 (entity, text, tokenize = 'porter ascii')"
        )
        for first in range(0, size, BATCH):
            rows = [(f"e{n // PER_ENTITY}", sentence(25)) for n in range(first, first + BATCH)]
            start = perf_counter()
            with bare:
                bare.executemany("INSERT INTO bare VALUES (?, ?)", rows)
            inserted = perf_counter()
            inputs = [MemoryInput(entity_id=entity, text=text, **SCOPE) for entity, text in rows]
            made = perf_counter()
            result = await memory.store_all(inputs)
            spent.update(bare=inserted - start, inputs=made - inserted, store=perf_counter() - made)
            assert len(result.stored) == BATCH
    return spent


async def median_query_seconds(memories, ask):
    seconds = {size: [] for size in memories}
    for _ in range(QUERIES):
        question = ask()
        for size, memory in memories.items():
            entity = f"e{chance.randrange(size // PER_ENTITY)}"
            query = MemoryQuery(entity_ids=[entity], question=question, limit=10, **SCOPE)
            start = perf_counter()
            await memory.query(query)
            seconds[size].append(perf_counter() - start)
    return [median(seconds[size]) for size in memories]


async def main(folder):
    async with open_memory(folder / "small.db") as small, open_memory(folder / "large.db") as large:
        memories = dict(zip(SIZES, (small, large), strict=True))
        print("µs a memory    bare FTS5  store_all   ratio   with making the inputs")
        for size, memory in memories.items():
            spent = await fill(memory, size, folder / f"bare-{size}.db")
            bare, store, inputs = (spent[part] / size * 1e6 for part in ("bare", "store", "inputs"))
            ratios = f"{store / bare:7.2f}×{(store + inputs) / bare:8.2f}×"
            print(f"{size:<15,}{bare:9.1f}{store:11.1f}{ratios}")

        print(f"\nms a query     {SIZES[0]:9,}{SIZES[1]:11,}   ratio")
        for name, ask in {"newest": lambda: None, "a question": lambda: sentence(6)}.items():
            few, many = await median_query_seconds(memories, ask)
            print(f"{name:15}{few * 1e3:9.2f}{many * 1e3:11.2f}{many / few:7.2f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
