"""Runs a product in a scratch home with an empty environment, and times it. Linux only."""

import http.client
import json
import math
import os
import re
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

MB = 1e6


def percentile(values, share):
    return sorted(values)[math.ceil(share * len(values)) - 1]


def milliseconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1000


def memory_mb(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / MB


class Machine:
    def __init__(self, product, home, **variables):
        self.product, self.home = product, Path(home)
        self.environment = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **product.environment, **variables}
        self.server = self.port = self.connection = self.peak_mb = None

    def run(self, command, stdin=b""):
        """Returns the start of its output, and leaves its peak memory in `peak_mb`."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            child = subprocess.Popen(command, env=self.environment, cwd=self.home, stdin=subprocess.PIPE, stdout=out, stderr=err)
            child.stdin.write(stdin)
            child.stdin.close()
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                raise RuntimeError(f"{command} failed: {os.pread(err.fileno(), 500, 0)}")
            self.peak_mb = usage.ru_maxrss * 1024 / MB
            return os.pread(out.fileno(), 1 << 20, 0)

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=1200)

    def request(self, path, body=None, connection=None):
        connection = connection or self.connection
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"} if body is not None else {}
        connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body).encode(), headers)
        response = connection.getresponse()
        content = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: HTTP {response.status}: {content[:200]}")
        return content

    def call(self, action):
        if callable(action):
            return action()
        return self.request(action) if isinstance(action, str) else self.run(action)

    def times(self, actions, seconds=4):
        """Milliseconds for each action, until the time is spent; three at least."""
        samples, deadline = [], time.monotonic() + seconds
        # A connection that has been idle may have been closed.
        if self.connection:
            self.connection.close()
        for action in actions:
            if len(samples) >= 3 and time.monotonic() > deadline:
                break
            samples.append(milliseconds(self.call, action))
        return samples

    def median(self, actions):
        return percentile(self.times(actions), 0.5)

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.server.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def server_mb(self, field="VmRSS"):
        return memory_mb(self.server.pid, field)

    def disk_mb(self):
        own = (top for top in self.home.iterdir() if top.name not in (".claude", ".codex"))
        return sum(file.stat().st_size for top in own for file in (top, *top.rglob("*")) if file.is_file()) / MB

    def wait_until_idle(self):
        before = -1
        while self.cpu_seconds() - before > 0.03:
            before = self.cpu_seconds()
            time.sleep(3)
        self.connection.close()

    @contextmanager
    def serving(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        self.server = subprocess.Popen(self.product.serve(self.port), env=self.environment, cwd=self.home, **quiet)
        self.connection = self.connect()
        try:
            while True:
                try:
                    self.request(self.product.sessions())
                    break
                except (OSError, RuntimeError):
                    self.connection.close()
                    if self.server.poll() is not None:
                        raise
                    time.sleep(0.02)
            yield
        finally:
            self.connection.close()
            self.server.terminate()
            self.server.wait()
