"""The manual's code samples run, and its links lead somewhere and to every page."""

import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
BLOCK = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)

RUN_PAGE = """
import ast, asyncio, inspect, pathlib, sys

async def main():
    for where, title, code in ast.literal_eval(sys.stdin.read()):
        if title:
            pathlib.Path(title).parent.mkdir(parents=True, exist_ok=True)
            pathlib.Path(title).write_text(code, encoding="utf-8")
            continue
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        compiled = compile(code, where, "exec", flags=flags)
        if compiled.co_flags & inspect.CO_COROUTINE:
            await eval(compiled, globals())
        else:
            await asyncio.to_thread(eval, compiled, globals())

asyncio.run(main())
"""


def name_of(page):
    return str(page.relative_to(ROOT))


def steps_of(page):
    """A block with a title is a file to write. A Python block without one is code to run."""
    text, steps = page.read_text(encoding="utf-8"), []
    for block in BLOCK.finditer(text):
        _, language, options, code = block.groups()
        title = re.search(r'title="([^"]+)"', options)
        if title or (language == "python" and "notest" not in options):
            line = text.count("\n", 0, block.start()) + 1
            steps.append((f"{name_of(page)}:{line}", title and title[1], dedent(code)))
    return steps


def output_of(page):
    """What the blocks marked `output` say that the samples print."""
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return "".join(dedent(text) for _, _, options, text in blocks if options.split() == ["output"])


@pytest.mark.parametrize("page", [page for page in PAGES if steps_of(page)], ids=name_of)
def test_the_samples_of_a_page_run_from_top_to_bottom(page, tmp_path):
    ran = subprocess.run(
        [sys.executable, "-c", RUN_PAGE],
        input=ascii(steps_of(page)),
        cwd=tmp_path,
        env={"HF_HUB_CACHE": str(ROOT / ".services/models"), **os.environ},
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stderr
    if shown := output_of(page):
        assert ran.stdout == shown


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links_of(page):
    """Each local link, as the file that it leads to and its anchor, which may be empty."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)", prose)
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, anchor in links]


def anchors_of(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_local_link_leads_to_a_file_and_a_heading(page):
    broken = [
        (target, anchor)
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    unreached, reached = {page.resolve() for page in PAGES}, [(ROOT / "README.md").resolve()]
    while reached:
        if (page := reached.pop()) in unreached:
            unreached.remove(page)
            reached += [target for target, _ in links_of(page)]
    assert unreached == set()
