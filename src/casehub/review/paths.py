"""What a path says about a file: its module, and its kind."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

ROOT = "(root)"

_LONGEST_MODULE = 200
_PYTHON = (".py", ".pyi")
_CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|exs?|dart|lua)$"
)
_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|fixtures|e2e)/"
    r"|(^|/)(test_[^/]*|conftest\.py|tests?\.py)$"
    r"|([._](test|spec)|[a-z0-9]Tests?)\.\w+$"
)
_ASIDE = re.compile(r"^(docs?|examples?|benchmarks?|scripts)/")
_SENSITIVE = re.compile(
    r"(^|[/_.-])(o?auth[nz]?|authenticat\w+|authori[sz]\w+|security|crypto\w*|secrets?|passwords?"
    r"|credentials?|permissions?|login|payments?)($|[/_.-])"
    r"|(^|/)(\.env[^/]*|Dockerfile[^/]*|CODEOWNERS|\.gitlab-ci\.yml|setup\.py)$"
    r"|^\.github/(workflows|actions)/|\.(pem|key|p12|pfx|tf)$",
    re.IGNORECASE,
)


def module_of(path: str) -> str:
    """What stands before `/src/`; under a top-level `src/`, the package; else the first folder."""
    *folders, _ = path.split("/")
    if not folders:
        return ROOT
    if folders[0] == "src":
        module = folders[:2]
    else:
        module = folders[: folders.index("src") if "src" in folders else 1]
    # It becomes part of an entity's id, which is short and has no control codes.
    return printable("/".join(module))[:_LONGEST_MODULE]


def modules_of(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({module_of(path) for path in paths}))


def printable(text: str) -> str:
    """With control codes spelled out, so that a file's name cannot steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def is_python(path: str) -> bool:
    return PurePosixPath(path).suffix in _PYTHON


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_product(path: str) -> bool:
    """Not a test, an example or a tool on the side."""
    return not (is_test(path) or _ASIDE.search(path))


def is_sensitive(path: str) -> bool:
    return bool(_SENSITIVE.search(path))
