"""Writes every `format-2*` file: the keys, the meanings, and the databases of two stories.

Made once, with the second release installed: python -m tests.releases.format_2
"""

import gzip
import json
import os
import runpy

from casehub.definition import parse_definition
from casehub.definition.codec import to_data
from casehub.definition.syntax.keys import DEFINITION
from tests.releases import story, trips
from tests.releases.keys import keys_of

ROOT = story.HERE.parents[1]


def meanings():
    files = [story.HERE / "newer_keys.yaml", *sorted(ROOT.glob("examples/*/case.yaml"))]
    sources = {str(file.relative_to(ROOT)): file.read_text(encoding="utf-8") for file in files}
    sources |= {"trip": trips.TRIP, "expenses": trips.Agency().expenses.definition.source}
    return {
        name: to_data(parse_definition(source, file=name, lint=False))
        for name, source in sources.items()
    }


def main():
    with (story.HERE / "format-2.keys.txt").open("x", encoding="utf-8") as file:
        file.writelines(f"{key}\n" for key in sorted(keys_of(DEFINITION, later=True)))
    with (story.HERE / "format-2.meanings.json.gz").open("xb") as file:
        file.write(gzip.compress(json.dumps(meanings()).encode(), mtime=0))
    story.keep("format-2")
    # A plan is stored with the name of its file, which should not say where the checkout is.
    relative = runpy.run_path(os.path.relpath(trips.__file__), run_name=trips.__name__)
    story.keep("format-2-trips", lambda db: relative["Story"]().tell(db))


if __name__ == "__main__":
    main()
