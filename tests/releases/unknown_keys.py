"""Cases whose definitions hold keys that the first release ignored, as that release stores them.

Made once, with that release installed: python -m tests.releases.unknown_keys
"""

from casehub import open_hub, worker
from casehub.definition import parse_definition
from tests.releases.story import HERE, keep, shown

STRICT = (HERE / "sources/unknown_keys.yaml").read_text(encoding="utf-8")
LENIENT = STRICT.replace("  strict: true\n", "")
SOURCES = {"strict": STRICT, "lenient": LENIENT}


@worker("file")
async def file(input):
    return True


async def tell(db):
    ids = {}
    for part, source in SOURCES.items():
        async with open_hub(db, definitions=[parse_definition(source)]) as hub:
            case = await hub.start("notes")
            await case.settle()
            ids[part], views = case.id, await shown(hub)
    return {"ids": ids, "views": views}


if __name__ == "__main__":
    keep("format-1-unknown-keys", tell)
