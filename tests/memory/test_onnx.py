import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants, try_to_load_from_cache

from casehub.errors import MemoryUnavailable
from casehub.memory import open_memory
from casehub.memory.onnx import OnnxEmbedder
from casehub.testing.memory_contract import fact, fill, texts
from tests.services.availability import unavailable
from tests.services.downloads import CACHE

MINILM = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def minilm():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_HUB_CACHE", str(CACHE / "models"))
        try:
            embedder = OnnxEmbedder(MINILM)
        except MemoryUnavailable as error:
            unavailable(str(error))
        yield embedder


async def test_a_model_from_the_hub_finds_by_meaning(minilm, acme):
    stored = ["Adopted a puppy in spring.", "Disputed a card payment.", "Moved to Lisbon."]
    async with open_memory("memory:", principal=acme, embedder=MINILM) as memory:
        await fill(memory, map(fact, stored))
        for question, answer in zip(["Pets?", "Chargebacks?", "Which city?"], stored, strict=True):
            assert await texts(memory, question=question, limit=1) == [answer]


def test_a_vector_does_not_depend_on_its_batch(minilm):
    [alone] = minilm.embed(["Short."])
    _, among_others = minilm.embed(["A far longer text. " * 10_000, "Short."])
    assert among_others == pytest.approx(alone, abs=1e-4)


def test_a_model_in_a_folder_works_on_both_sides_of_a_fork(minilm):
    folder = Path(try_to_load_from_cache(MINILM, "tokenizer.json")).parent
    program = """if True:
        import os, sys
        from casehub.memory import MemoryInput, MemoryQuery, open_memory_blocking

        where = {"domain": "d", "tenant_id": "default"}
        facts = [MemoryInput(entity_id="e", text=text, **where) for text in ("Puppy", "Invoice")]
        with open_memory_blocking("memory:", embedder=sys.argv[1]) as memory:
            memory.store_all(facts)
            if os.fork():
                os.wait()
            memory.store_all(facts)
            print(memory.query(MemoryQuery(entity_ids=["e"], question="Dog?", **where))[0].text)
    """
    output = subprocess.check_output([sys.executable, "-c", program, folder], timeout=60)
    assert output.split() == [b"Puppy", b"Puppy"]
