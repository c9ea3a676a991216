"""SeaweedFS, as a real S3 server on loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress

import pytest

from framegate.factory.store.locations import for_each_file, locate
from framegate.factory.store.s3.path import S3Path

KEY, SECRET, BUCKET = "DUMMYKEYOFTHETESTS", "dummy-secret-of-the-tests", "frames"
PORTS = [
    f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
]


def free_ports(count):
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def client_environment(port):
    """With all of this set, no library looks for an endpoint or for credentials elsewhere."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "2",
        "NO_PROXY": "127.0.0.1",
    }


class Server:
    def __init__(self, folder):
        if not shutil.which("weed"):
            pytest.skip("put SeaweedFS's `weed` on PATH; conda-forge has it")
        self._folder, self._ports = folder, dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
        self.environment = client_environment(self._ports["s3.port"])
        keys = [{"accessKey": KEY, "secretKey": SECRET}]
        identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def start(self):
        """Returns when it takes a write. The caller must have its environment."""
        options = self._ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "volume.minFreeSpace": "100MiB",
            "volume.preStopSeconds": 0,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        probe, deadline = S3Path(BUCKET, "probe"), time.monotonic() + 120
        while time.monotonic() < deadline and self._process.poll() is None:
            with suppress(OSError):
                probe.request("create_bucket")
            with suppress(OSError):
                return probe.write_bytes(b"up")
            time.sleep(0.3)
        pytest.fail(f"SeaweedFS did not start:\n{(self._folder / 'log').read_text()[-3000:]}")

    def kill(self):
        self._process.kill()
        self._process.wait()


def objects_under(url):
    """By name, as `toy_runs.tree` gives a folder's files."""
    folder = locate(url)
    names = folder.files()
    contents = for_each_file(folder, lambda name: (folder / name).read_bytes(), names)
    return dict(zip(names, contents, strict=True))
