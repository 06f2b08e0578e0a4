import pytest

from casehub import InvalidInput
from casehub.memory import MemoryInput, MemoryQuery, open_memory

ABOUT = {"domain": "notes", "tenant_id": "default"}


async def found(database, texts, question, **options):
    async with open_memory(database) as memory:
        await memory.store_all(MemoryInput(entity_id="ana", text=text, **ABOUT) for text in texts)
    async with open_memory(database, **options) as memory:
        query = MemoryQuery(entity_ids=["ana"], question=question, **ABOUT)
        return [each.text for each in await memory.query(query)]


async def test_letters_with_strokes_fold(database):
    texts = ["Łódź", "Tromsø", "Đà Nẵng", "Ħamrun", "Diyarbakır", "Næstved", "Bialystok"]
    question = "Lodz tromso nang hamrun DIYARBAKIR naestved Białystok"
    assert sorted(await found(database, [*texts, "Oslo"], question)) == sorted(texts)


@pytest.mark.parametrize(
    ("language", "text", "question"),
    [
        ("german", "Zwei offene Rechnungen", "Rechnung"),
        ("german", "Die Häuser", "Haus"),
        ("french", "Elle a été remboursée", "remboursement"),
        ("french", "Elle a été remboursée", "remboursee"),
        ("russian", "Новый договор", "договоры"),
    ],
)
async def test_a_language_chooses_the_stems_whoever_stored_the_text(
    database, language, text, question
):
    assert await found(database, [text, "Other"], question, language=language) == [text]


@pytest.mark.parametrize(
    ("url", "language", "cause"),
    [("memory:", "elvish", "Choose one of .*german"), ("none:", "", "no stems for ''")],
)
async def test_a_language_that_cannot_be_had_is_refused(url, language, cause):
    with pytest.raises(InvalidInput, match=cause):
        async with open_memory(url, language=language):
            pass
