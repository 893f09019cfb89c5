"""The manual says what the product does."""

import re
import tomllib
from pathlib import Path

import pytest

from docs.generate import DOCS, pages
from lsmdb.study.schema import Section

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", Path(page).read_text("utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def subclasses(kind):
    return {kind}.union(*map(subclasses, kind.__subclasses__()))


def test_the_generated_parts_are_current(db):
    for path, text in pages(db).items():
        assert path.read_text("utf-8") == text, "run: make docs"


def test_every_setting_is_in_the_reference():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    sections = subclasses(Section)
    keys = {
        f.alias or name
        for section in sections
        for name, f in section.model_fields.items()
        if not f.exclude
    }
    assert {key for key in keys if not re.search(rf"`\[?{key}\b", text)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_and_toml_parses(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
    for block in blocks(page, "toml"):
        assert tomllib.loads(block)
