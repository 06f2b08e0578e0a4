"""The review's definition, with a binding for each reviewer that it does not know."""

import io
import os
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from casehub import Definition, DefinitionError, InvalidInput, load_definition

DEFINITION_PATH = Path(__file__).with_name("pr-review.yaml")


@cache
def packaged_definition(path: Path) -> Definition:
    return load_definition(path)


def review_definition(
    path: str | os.PathLike[str] | None, capabilities: Iterable[str]
) -> Definition:
    """With no `path`, ours."""
    written = packaged_definition(DEFINITION_PATH) if path is None else load_definition(path)
    extra = sorted(set(capabilities) - written.capabilities.keys())
    if not extra:
        return written
    for name in extra:
        if not name.endswith("-review") or not name.replace("-", "").replace("_", "").isalnum():
            raise InvalidInput(
                f'Nothing in the review would call a worker for "{name}". A reviewer\'s '
                'capability is a word that ends in "-review", such as "licence-review".'
            )
    if not isinstance(written.semantic.get("extraReviews"), list):
        raise DefinitionError(
            f'{written.file}:1: nothing calls for "{extra[0]}". Bind it, or keep the list '
            "semanticData.extraReviews and the goals that read it."
        )
    yaml, text = YAML(), io.StringIO()
    tree = yaml.load(written.source)
    for name in extra:
        _bind(tree, name)
    yaml.dump(tree, text)
    with tempfile.TemporaryDirectory() as folder:
        extended = Path(folder, Path(written.file).name)
        extended.write_text(text.getvalue(), encoding="utf-8")
        return load_definition(extended)


def _bind(tree: Any, name: str) -> None:
    key = name.removesuffix("-review") + "Review"
    tree["semanticData"]["extraReviews"].append(key)
    tree["spec"]["capabilities"].append(
        {
            "name": name,
            "inputProjection": "{pr}",
            "outputProjection": f'{{"{key}": .}}',
        }
    )
    tree["spec"]["bindings"].append(
        {
            "name": name,
            "when": f'.analysis != null and .["{key}"] == null',
            "capability": name,
            "evidence": ".pr.headSha",
            "outcomePolicy": {"onDecline": "REROUTE", "onFailure": "REROUTE"},
        }
    )
