import re
import runpy
from pathlib import Path

import pytest

from framegate.factory import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_tables_are_current():
    filled = runpy.run_path(ROOT / "docs" / "tables.py")["filled"]
    stale = [page.name for page in PAGES if filled(page.read_text()) != page.read_text()]
    assert not stale, "run `make docs`"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if page.name not in PAGES[0].read_text()] == []


def test_the_manuals_first_config_loads(tmp_path):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/config.md").read_text(), re.DOTALL)
    (tmp_path / "mine.yaml").write_text(example[1])
    config = load_config(tmp_path / "mine.yaml")
    assert (config.camera.fx_px, config.camera.fov_deg) == (1010, None)
    assert "night" not in config.look.light


def test_only_one_module_reaches_into_numba_or_llvmlite():
    private = re.compile(r"numba\.(core|np|cpython)|\b(kernel|compiled|builder)\._[a-z]|_defn")
    sources = [
        p for top in ("renderer", "gate", "factory", "bench") for p in (ROOT / top).rglob("*.py")
    ]
    assert [p.name for p in sources if private.search(p.read_text())] == ["internals.py"]
