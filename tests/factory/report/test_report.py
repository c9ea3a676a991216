import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from toy_runs import run_cli, toy

from framegate.factory import generate, load_config, open_release
from framegate.factory.reports.pages.grid import Grid
from framegate.factory.reports.pages.page import save_page
from framegate.factory.reports.report.draws import DrawCounts
from framegate.factory.reports.report.page import page_of
from framegate.factory.reports.report.summary import summary_of
from framegate.factory.store.release import Release
from framegate.renderer import Frame, StreetRenderer

AWKWARD = '</pre><img src="x" onerror="alert(1)"><script>alert(1)</script>'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a run's report, and holds that the page logs nothing and asks for nothing."""
    page, noise = browser.new_page(offline=True), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda heard: noise.append(heard))
    page.on("request", lambda request: request.url.startswith("file:") or noise.append(request))

    def open_report(folder):
        save_page(tmp_path / "report.html", page_of(summary_of(folder)))
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not noise


class DeepPixel(StreetRenderer):
    def render(self, seeds):
        frame = super().render(seeds)
        frame.depth_mm[23, 48] += 500
        return frame


@pytest.mark.slow
def test_chromium_opens_the_report_and_switches_each_overlay(opened, tilted_street):
    page = opened(tilted_street)
    assert page.locator("main > *").first.inner_text().startswith("Passed")
    headings = page.locator("h2").all_inner_texts()
    assert headings[1:4] == ["What is in the data", "What was not checked", "Frames"]
    assert page.locator(".facts dd").first.inner_text().startswith("16: ")
    clauses = {result.clause for result in Release(tilted_street).batch(0).verdict().results}
    assert page.locator("td.cell").count() == 2 * len(clauses)
    plate = page.locator(".plate:has(.keypoints)").first
    pictures = [plate.screenshot()]
    for name in ("boxes", "masks", "keypoints", "depth"):
        page.get_by_label(name).click()
        pictures.append(plate.screenshot())
    assert len(set(pictures)) == 5
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


@pytest.mark.slow
def test_a_refusal_comes_first_with_its_frames_and_the_evidence_marked(opened, tmp_path):
    config = load_config("lab", {"batch_size": 5}, frames=10)
    generate(config, tmp_path / "run", renderer=DeepPixel, workers=1, keep_going=True)
    page = opened(tmp_path / "run")
    verdict = page.locator("main > *").first.inner_text()
    assert "refused 2 of 2 batches" in verdict and "ground" in verdict
    assert page.locator("tr:has(th:text-is('ground')) td.fail").count() == 2
    assert page.locator(".plate img.evidence").first.is_visible()
    assert "fails ground" in page.locator(".plate figcaption").first.inner_text()


def test_users_text_stays_text_in_the_report(opened, tmp_path):
    run = toy(tmp_path / "<i>run", {"licence": AWKWARD, "renderer.marker": AWKWARD}).folder
    page = opened(run)
    assert page.locator("h1").inner_text() == "Report on <i>run"
    assert AWKWARD in page.locator("body").inner_text()
    assert page.locator("script, i, [onerror]").count() == 0


def test_the_command_counts_every_object_of_each_split(
    tilted_street, tmp_path, monkeypatch, capsys
):
    out = tmp_path / "report.html"
    status, text, _ = run_cli(monkeypatch, capsys, "report", tilted_street, "--out", out, "--json")
    facts = json.loads(text)
    assert (status, facts["state"]) == (0, "passed") and out.exists()
    for split in facts["splits"]:
        rows = np.concatenate([frame.objects for frame in open_release(tilted_street, split)])
        rows = rows[rows["pixels"] > 0]
        kind, height, reach, hidden = (table[split] for table in facts["objects"].values())
        heights = rows["box"][:, 3] - rows["box"][:, 1]
        assert kind["car"] == np.sum(rows["label"] == 26)
        assert height["8 to 16"] == np.sum((heights >= 8) & (heights < 16))
        assert reach["20 to 40"] == np.sum((rows["range_m"] >= 20) & (rows["range_m"] < 40))
        assert sum(hidden.values()) == len(rows)
    for wrong in (tilted_street / "report.html", tmp_path / "config.yaml"):
        assert run_cli(monkeypatch, capsys, "report", tilted_street, "--out", wrong)[0] == 2
        assert not wrong.exists()


@pytest.mark.parametrize(
    ("pattern", "state"),
    [
        ("release.json", "unfinished"),
        ("released/*/test.parquet", "damaged"),
        ("released/*/verdict.json", "damaged"),
        ("released/*/*", "damaged"),
    ],
)
def test_a_run_that_is_not_whole_is_never_shown_as_passed(tmp_path, pattern, state):
    run = toy(tmp_path / "run").folder
    for path in run.glob(pattern):
        path.unlink()
    summary = summary_of(run)
    assert summary.state == state
    assert f"<h2>{state.title()}</h2>" in page_of(summary) and ">Passed<" not in page_of(summary)


def test_draws_are_set_against_the_declaration_and_siblings_count_once(tmp_path):
    config = load_config("lab", {"siblings": 4, "camera.height_m": {"uniform": [1, 2]}}, frames=80)
    run = generate(config, tmp_path / "run", workers=1).folder
    (height,) = (c for c in summary_of(run).draws.comparisons()["camera"] if c.name == "height_m")
    assert (height.draws, height.impossible) == (20, 0)

    frames = open_release(run)
    frames.draws["camera"].groups["camera"]["height_m"] = {"uniform": [1, 1.5]}
    other = DrawCounts(frames.draws, config.numbering)
    for stack in frames.stacks():
        stack.record = {name: stack.record[name] for name in other.draw_tables}
        other.add(stack)
    too_high = sum(frame.camera.world_from_camera[2, 3] > 1.5 for frame in frames[::4])
    assert other.comparisons()["camera"][0].impossible == too_high > 0


@pytest.mark.slow
def test_the_page_stays_under_ten_megabytes_for_any_number_of_batches_or_noisy_frames(
    tilted_street,
):
    summary, verdict = summary_of(tilted_street), Release(tilted_street).batch(0).verdict()
    summary.grid = Grid(1000)
    for first in range(0, 1_000_000, 1000):
        summary.grid.add(first, first + 1000, verdict.results)
    noise = np.random.default_rng(0).integers(0, 256, (640, 640, 3), np.uint8)
    gallery = summary.gallery(5 * 2**20)
    frame = Frame(noise, instance=noise[..., 0].astype(np.uint16))
    summary.samples = list(iter(lambda: gallery.plate(frame, ""), None))
    assert summary.samples and summary.grid.columns[-1].stop == 1_000_000
    assert len(page_of(summary).encode()) < 10**7


@pytest.mark.slow
def test_clips_play_and_their_overlays_switch(small_drive, opened):
    page = opened(small_drive)
    section, reel = page.locator("#clips ~ .switchable").first, page.locator(".reel > div").first
    assert section.locator(".reel").count() == 3
    section.get_by_label("tracks").uncheck()
    section.get_by_label("pause").check()
    images = [frame.image for frame in open_release(small_drive)[:3]]
    for step in range(3):
        seek = "(reel, ms) => reel.getAnimations({subtree: true}).forEach(a => a.currentTime = ms)"
        reel.evaluate(seek, 100 * step + 50)
        shown = Image.open(io.BytesIO(reel.screenshot())).convert("RGB")
        shown = np.array(shown.resize((128, 72), Image.Resampling.BOX), float)
        assert np.argmin([np.abs(shown - image).mean() for image in images]) == step
    for name in ("flow", "lidar"):
        assert not reel.locator(f".{name}").is_visible()
        section.get_by_label(name).check()
        assert reel.locator(f".{name}").is_visible()
    assert page.locator("#rig ~ .switchable").first.locator("figure").count() == 3


@pytest.mark.slow
def test_a_track_counts_once_in_its_clip(small_drive):
    seen = [
        (number // 3, instance)
        for number, frame in enumerate(open_release(small_drive))
        for instance in np.unique(frame.instance[frame.instance > 0])
    ]
    summary = summary_of(small_drive)
    assert (summary.counts.total, summary.tracks) == (len(seen), len(set(seen)))
