"""A real Dask scheduler and its workers, on loopback."""

import json
import os
import subprocess
import sys

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self._folder, self.processes = folder, []
        self._file = folder / "scheduler.json"

    def _start(self, *arguments, **environment):
        command = [sys.executable, "-m", "dask", *arguments, *LOCAL, "--scheduler-file", self._file]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        own = self._folder / f"process-{len(self.processes)}"
        own.mkdir()
        environment = (
            os.environ | {"DASK_TEMPORARY_DIRECTORY": str(own), "TMPDIR": str(own)} | environment
        )
        self.processes.append(subprocess.Popen(command, env=environment, cwd=own, **quiet))

    def start(self, *workers):
        """Start a worker for each environment given, and return the scheduler's address."""
        from distributed import Client

        self._start("scheduler", "--port", "0")
        for environment in workers:
            self._start("worker", "--nthreads", "1", "--no-nanny", **environment)
        with Client(scheduler_file=str(self._file), timeout=120) as client:
            client.wait_for_workers(len(workers), timeout=120)
        return json.loads(self._file.read_text())["address"]
