"""The check that `make docs` runs before it builds."""

import pytest

from manual import links, site
from manual.pages import Page

SOUND = {
    links.CONFIG: '[project]\nnav = [{Start = ["index.md", "tools/sql.md"]}]',
    "README.md": "[中文](README.zh-CN.md#快速开始) [SQL](docs/tools/sql.md#the-read_url-key-1) [a](https://a.example/#a)",
    "README.zh-CN.md": "# 快速开始",
    "deploy/README.md": "# Compose, in 2 steps",
    "docs/index.md": "[Deploy](../deploy/README.md#compose-in-2-steps) `[code](gone.md)`\n\n```\n[code](gone.md)\n```",
    "docs/tools/sql.md": "# The `read_url` key\n\n## The `read_url` key\n\n[Top](#the-read_url-key) [it](../../deploy)",
}


def written(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def test_sound_links_pass(tmp_path):
    assert links.faults(written(tmp_path, SOUND)) == []


@pytest.mark.parametrize(
    ("page", "text", "fault"),
    [
        ("docs/index.md", "[a](gone.md)", "docs/index.md:1: gone.md: no such file"),
        ("docs/index.md", "[a](tools/sql.md#gone)", "docs/index.md:1: tools/sql.md#gone: no such heading"),
        ("docs/index.md", "# Here\n\n[a](#there)", "docs/index.md:3: #there: no such heading"),
        ("docs/index.md", "| a |\n| - |\n| ![a](a.png) |", "docs/index.md:3: a.png: no such file"),
        ("docs/index.md", '<img src="a.png">', "docs/index.md:1: a.png: no such file"),
        ("docs/index.md", "[a](../drills/gone.py)", "docs/index.md:1: ../drills/gone.py: no such file"),
        ("docs/index.md", "[a](../deploy/README.md#a)", "docs/index.md:1: ../deploy/README.md#a: no such heading"),
        ("docs/index.md", "[a](../..)", "docs/index.md:1: ../..: write a relative link that stays in the repository"),
        ("README.md", "[a](README.zh-CN.md#安装)", "README.md:1: README.zh-CN.md#安装: no such heading"),
        ("examples/js/README.md", "[a][b]\n\n[b]: a.mjs", "examples/js/README.md:1: a.mjs: no such file"),
        ("docs/new.md", "# New", f"docs/new.md: not in the nav; add it to {links.CONFIG}"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, page, text, fault):
    assert links.faults(written(tmp_path, SOUND | {page: text})) == [fault]


def test_a_page_that_only_the_nav_has_is_a_fault(tmp_path):
    (written(tmp_path, SOUND) / "docs/index.md").unlink()
    assert links.faults(tmp_path) == [f"{links.CONFIG}: the nav lists docs/index.md: no such file"]


def test_on_the_site_a_link_that_leaves_the_docs_gives_its_path(tmp_path):
    page = Page(written(tmp_path, SOUND), "docs/tools/sql.md")
    assert site.self_contained(page).endswith("[Top](#the-read_url-key) it (`deploy` in the repository)")


def test_a_site_may_link_to_other_hosts_but_not_fetch_from_them(tmp_path):
    html = '<a href="https://a.example">a</a><script src="//b.example/b.js"></script><link href="https://c.example">'
    faults = site.fetches(written(tmp_path, {"a.html": html, "a.css": "a{src:url(https://d.example/font)}"}))
    assert [fault.split()[3] for fault in faults] == [
        "https://d.example/font;",
        "//b.example/b.js;",
        "https://c.example;",
    ]
