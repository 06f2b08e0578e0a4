"""What a path says about a file: its module, and its kind."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

ROOT = "(root)"

_LONGEST_MODULE = 200
_PYTHON = (".py", ".pyi", ".pyw")
_DATA_FORMATS = {
    "JSON": re.compile(r"\.(jsonc?|ipynb|geojson|webmanifest)$|(Pipfile|composer|flake)\.lock$"),
    "TOML": re.compile(r"\.toml$|(^|/)(Pipfile|(uv|poetry|pdm|Cargo)\.lock)$"),
    "YAML": re.compile(r"\.ya?ml$"),
    "XML": re.compile(r"\.(xml|xsd|xslt?|wsdl|svg|xaml|resx|(cs|fs|vb|vcx)proj)$"),
}
_CODE = re.compile(
    r"\.(py[iw]?|[cm]?[jt]sx?|go|rs|java|kts?|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|exs?|dart|lua)$"
)
_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|fixtures|e2e)/"
    r"|(^|/)(test_[^/]*|conftest\.py|tests?\.py)$"
    r"|([._](test|spec)|[a-z0-9]Tests?)\.\w+$"
)
_ASIDE = re.compile(r"^(docs?|examples?|benchmarks?|scripts)/")
_TEST_DATA = re.compile(
    r"(^|/)(test[_-]?data|__fixtures__|__snapshots__)/"
    r"|(^|/)(tests?|specs?|__tests__)/(.*/)?"
    r"(\w*data|\w*fixtures?|resources|samples|inputs?|golden|snapshots|corpus|invalid)/"
)
_TEST_MODULE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest|tests)\.py$")
_SAMPLE = re.compile(r"(^|/)(docs?|examples?|samples?|snippets?)/")
_TEMPLATE = re.compile(
    r"\{\{|\{%|(^|[/_.-])(\w*templates|template|tmpl|tpl|skeletons?|scaffolds?|boilerplate"
    r"|cookiecutter)[/_.-]",
    re.IGNORECASE,
)
_MEDIA = re.compile(
    r"\.(a?png|jpe?g|gif|webp|avif|heic|bmp|tiff?|ico|cur|icns|woff2?|[ot]tf|ttc|eot"
    r"|mp[34]|m4[av]|mov|og[agv]|opus|flac|wav|avi|webm|mkv)$",
    re.IGNORECASE,
)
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


def data_format(path: str) -> str | None:
    """If it is one whose syntax is checked."""
    return next((name for name, paths in _DATA_FORMATS.items() if paths.search(path)), None)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_product(path: str) -> bool:
    """Not a test, an example or a tool on the side."""
    return not (is_test(path) or _ASIDE.search(path))


def is_test_data(path: str) -> bool:
    return bool(_TEST_DATA.search(path))


def is_template(path: str) -> bool:
    return bool(_TEMPLATE.search(path))


def is_meant_to_run(path: str) -> bool:
    """As it is, unlike a template, a sample in a manual, or what a test feeds to a parser."""
    if is_test_data(path) or is_template(path) or _SAMPLE.search(path):
        return False
    return not is_test(path) or bool(_TEST_MODULE.search(path))


def is_media(path: str) -> bool:
    return bool(_MEDIA.search(path))


def is_judged_anew(old_path: str, path: str) -> bool:
    """Whether a move brings a file under rules that it was not held to."""
    return (is_python(path) and not is_python(old_path)) or (
        is_product(path) and not is_product(old_path)
    )


def is_sensitive(path: str) -> bool:
    return bool(_SENSITIVE.search(path))
