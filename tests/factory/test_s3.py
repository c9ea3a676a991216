"""Releases and exports on a real S3 server."""

import http.server
import json
import multiprocessing
import os
import pickle
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from s3_server import BUCKET, KEY, SECRET, client_environment, objects_under
from toy_runs import TOY, manifest, start_cli, toy, tree

from framegate.factory import export, generate, load_config, open_release, verify
from framegate.factory.protocol.amending import amend_run
from framegate.factory.run.generating import RunRefusedError
from framegate.factory.store.files import damage_in
from framegate.factory.store.locations import locate
from framegate.factory.store.release import Release
from framegate.factory.store.s3 import lock
from framegate.factory.store.s3.path import ConditionError, S3Path
from framegate.factory.store.writing import writing
from framegate.gate.errors import InputError, UnfinishedError

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("FRAMEGATE_TEST_KILLS", 1))


@pytest.fixture
def url(server, tmp_path):
    return f"s3://{BUCKET}/{tmp_path.name}/run"


@pytest.fixture
def quick_takeover(monkeypatch):
    monkeypatch.setattr(lock, "_SILENT_RENEWALS", 0)


def assert_only_whole_batches(url):
    """Returns how many there are."""
    if not (locate(url) / "run.json").is_file():
        return 0
    batches = Release(url).batches()
    for batch in batches:
        assert batch.verdict().passed and not damage_in(batch.folder, batch.verdict().files)
    return len(batches)


def test_the_server_keeps_the_conditions_that_s3_documents(url):
    path = locate(url)

    def put(body, **condition):
        with suppress(ConditionError, FileNotFoundError):
            return path.request("put_object", Key=path.key, Body=body, **condition)["ETag"]

    assert put(b"none to match", IfMatch='"0"') is None
    condition = {"IfNoneMatch": "*"}
    for turn in range(4):
        with ThreadPoolExecutor(2) as pool:
            racing = [pool.submit(put, f"{turn} {n}", **condition) for n in range(2)]
        (winner,) = filter(None, (future.result() for future in racing))
        stale, condition = condition, {"IfMatch": winner}
    with pytest.raises(ConditionError):
        path.request("delete_object", Key=path.key, **stale)
    path.request("delete_object", Key=path.key, **condition)
    assert not path.exists()


def digest_of(frames):
    return [frame.image.tobytes() + frame.objects.tobytes() for frame in frames]


def test_every_command_works_on_s3_as_in_a_folder(url, tmp_path, cli):
    printed = []

    def run(*arguments):
        status, out, errors = cli(*arguments)
        assert status == 0, errors
        printed.append(out + errors)
        return out

    for place in url, "run":
        for frames in 20, 30:
            run(
                "generate",
                "lab",
                "--frames",
                frames,
                "--set",
                "batch_size=10",
                "--workers",
                1,
                "--out",
                place,
            )
        assert json.loads(run("verify", place, "--against", url, "--json"))["remade"]
        run("report", place, "--out", f"{place}.html")
        run("export", place, "--format", "coco", "--where", "has(person)", "--out", f"{place}-coco")
    run("show", url, 3, "--out", "3.png")
    stored = objects_under(url) | {"page": locate(f"{url}.html").read_bytes()}
    assert stored == tree("run") | {"page": (tmp_path / "run.html").read_bytes()}
    assert objects_under(f"{url}-coco") == tree("run-coco")

    frames = open_release(url, "train")
    assert digest_of(frames) == digest_of(open_release("run", "train"))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(digest_of, [frames]).get(60) == digest_of(frames)
    seen = b"".join([*stored.values(), pickle.dumps(frames), *map(str.encode, printed)])
    assert not any(word.encode() in seen for word in (KEY, SECRET, "127.0.0.1"))

    for out, problem in {f"{url}-coco": "is there already", f"{url}/in": "is inside"}.items():
        with pytest.raises(InputError, match=problem):
            export(url, "yolo", out)
    with pytest.raises(InputError, match="not a framegate run"):
        toy(f"{url}-coco")


def test_damage_is_named_and_mended(url):
    toy(url)
    whole, batch = objects_under(url), locate(url) / "released/batch-000000000020"
    (batch / "train.parquet").write_bytes(whole["released/batch-000000000020/train.parquet"][::-1])
    (batch / "verdict.json").unlink()
    (locate(url) / "notes.txt").write_bytes(b"mine")
    named = {damage["file"].rpartition("/")[2] for damage in verify(url).damaged}
    assert named == {"train.parquet", "verdict.json", "notes.txt"}
    assert toy(url).mended == [20]
    assert objects_under(url) == whole | {"notes.txt": b"mine"}


def test_a_refusal_and_its_amendment_leave_what_they_do_in_a_folder(url, tmp_path):
    for place in url, tmp_path:
        with pytest.raises(RunRefusedError, match="quarantine/batch-000000000020"):
            toy(place, renderer="toys:Coarse")
        assert len(open_release(place, partial=True)) == 20
        amend_run(place, {"ground": 20}, "a test", "toys:Coarse")
        assert toy(place, renderer="toys:Coarse").passed
    assert objects_under(url).keys() == tree(tmp_path).keys()  # an amendment has its time
    assert manifest(url) == manifest(tmp_path) and verify(url).intact


def test_frames_are_withheld_as_in_a_folder(url, tmp_path):
    settings = {"sensor.noise": False, "scene.things": {}, "sensor.exposure": 20, "batch_size": 20}
    config = load_config("lab-naive", settings, frames=40)
    assert (
        generate(config, url, workers=1).withheld
        == generate(config, tmp_path, workers=1).withheld
        > 0
    )
    assert objects_under(url) == tree(tmp_path)


def test_a_second_writer_loses_while_the_first_lives(url):
    with writing(locate(url)), pytest.raises(InputError, match="another framegate is writing"):
        toy(url)
    assert objects_under(url) == {}


class Killed(BaseException):
    pass


def test_a_writer_that_stops_at_any_step_spoils_nothing(url, tmp_path, monkeypatch, quick_takeover):
    """From its nth request to change a published file or the lock, none of a run's gets through."""
    toy(tmp_path, frames=3)
    real, left = {name: getattr(S3Path, name) for name in ("request", "copy_to")}, [0]

    def dying(name):
        def call(path, what, **parameters):
            left[0] -= name == "copy_to" or what == "put_object"
            if left[0] < 0:
                raise Killed
            return real[name](path, what, **parameters)

        return call

    for steps in range(100):
        with monkeypatch.context() as patch, suppress(Killed):
            left[0] = steps
            patch.setattr(lock, "RENEW_S", 600)
            for name in real:
                patch.setattr(S3Path, name, dying(name))
            toy(f"{url}{steps}", frames=3)
            break
        assert_only_whole_batches(f"{url}{steps}")
        toy(f"{url}{steps}", frames=3)
        assert objects_under(f"{url}{steps}") == tree(tmp_path)
    assert 15 < steps < 99


@pytest.mark.parametrize("asleep_in", ["publish", "copy"])
def test_a_stale_writer_with_other_batches_loses(url, monkeypatch, quick_takeover, asleep_in):
    """It sleeps before its first batch is published, or after, while another makes the run."""
    owner, name = (lock.Lock, "write") if asleep_in == "publish" else (S3Path, "copy_to")
    real, asleep, woken = getattr(owner, name), threading.Event(), threading.Event()

    def late(*arguments):
        is_first = not asleep.is_set() and "released/batch" in repr(arguments[1:])
        if is_first:
            asleep.set()
            assert woken.wait(120)
        return real(*arguments)

    monkeypatch.setattr(lock, "RENEW_S", 600)
    monkeypatch.setattr(owner, name, late)
    with ThreadPoolExecutor(1) as pool:
        stale = pool.submit(toy, url, {"batch_size": 7})
        try:
            assert asleep.wait(120)
            toy(url)
            after_the_second = objects_under(url)
        finally:
            woken.set()
        with pytest.raises(UnfinishedError, match="has taken over"):
            stale.result()
    published = {n: c for n, c in objects_under(url).items() if not n.startswith(".staging")}
    assert published == {n: c for n, c in after_the_second.items() if not n.startswith(".staging")}
    assert verify(url, renderer="toys:Toy").passed
    assert Release(url).spans()[0].stop == (20 if asleep_in == "publish" else 7)


def test_an_export_that_is_cut_short_is_completed_by_the_same_command(
    url, tmp_path, monkeypatch, quick_takeover
):
    run, real = toy(tmp_path / "run", frames=6).folder, S3Path.copy_to

    def failing(path, target):
        if target.suffix == ".txt":
            raise OSError("the network is down")
        real(path, target)

    with monkeypatch.context() as patch, pytest.raises(UnfinishedError):
        patch.setattr(S3Path, "copy_to", failing)
        export(run, "yolo", url)
    assert "export.json" not in objects_under(url)
    assert export(run, "yolo", url) == export(run, "yolo", tmp_path / "yolo")
    assert objects_under(url) == tree(tmp_path / "yolo")


def test_bad_credentials_and_buckets_are_named_and_no_secret_is(url):
    wrong = os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}
    for place, environment, problem in (
        (url, wrong, "no access (SignatureDoesNotMatch)"),
        ("s3://no-such-bucket/run", None, "there is no such bucket"),
    ):
        command = start_cli("generate", "lab", "--out", place, env=environment)
        errors = command.communicate()[1]
        assert (command.returncode, problem in errors) == (2, True), errors
        assert not any(word in errors for word in (KEY, SECRET, "wrong-secret", "Traceback"))


class Unconditional(http.server.BaseHTTPRequestHandler):
    """A server of one empty bucket, which says yes to every write."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b"<ListBucketResult></ListBucketResult>" * (self.command == "GET")
        self.send_response(404 if self.command == "HEAD" else 200)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_DELETE = answer


def test_a_server_that_ignores_conditions_is_refused():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Unconditional) as careless:
        threading.Thread(target=careless.serve_forever, daemon=True).start()
        environment = os.environ | client_environment(careless.server_port)
        command = start_cli(
            "generate", TOY, "--renderer", "toys:Toy", "--out", "s3://b/run", env=environment
        )
        errors = command.communicate()[1]
        careless.shutdown()
    assert (command.returncode, "ignores If-None-Match" in errors) == (2, True), errors


def test_a_cluster_releases_through_kills_an_outage_and_a_race(server, url, cluster, tmp_path):
    """Its two workers have no folder in common with each other, or with a driver."""
    frames, chance = 1200 * (KILLS + 3), random.Random(0)
    command = ["generate", "lab", "--set", "batch_size=100", "--frames", frames, "--out"]
    on_cluster = [*command, url, "--scheduler", cluster.start({}, {})]
    drivers = []

    def released():
        return sum(name.endswith("verdict.json") for name in (locate(url) / "released").files())

    def at_work(count=1):
        """Drivers, a random moment after one of them has released some more."""
        due, deadline = released() + chance.randint(1, 4), time.monotonic() + 300
        drivers.extend(start_cli(*on_cluster) for _ in range(count))
        while released() < due:
            assert time.monotonic() < deadline
            assert any(d.poll() is None for d in drivers[-count:]), drivers[-1].communicate()
            time.sleep(0.2)
        time.sleep(chance.uniform(0, 0.3))
        return drivers[-count:]

    try:
        for _ in range(KILLS):
            (driver,) = at_work()
            driver.kill()
            assert driver.wait() == -signal.SIGKILL
            assert assert_only_whole_batches(url) < frames // 100

        (driver,) = at_work()
        server.kill()
        errors = driver.communicate()[1]
        server.start()
        assert (driver.returncode, "Traceback" in errors) == (3, False), errors
        assert_only_whole_batches(url)

        endings = sorted((d.communicate()[1], d.returncode) for d in at_work(2))
    finally:
        for driver in drivers:
            driver.kill()
    assert sorted(status for _, status in endings) == [0, 2], endings
    assert "another framegate is writing" in "".join(errors for errors, _ in endings)
    generate(load_config("lab", {"batch_size": 100}, frames=frames), tmp_path / "local", workers=1)
    assert manifest(url) == manifest(tmp_path / "local")
    assert objects_under(url) == tree(tmp_path / "local")
