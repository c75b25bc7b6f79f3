#!/usr/bin/env python3
"""Measures Longhouse beside agentsview in one run, and prints the table for docs/performance.md."""

import argparse
import fcntl
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

from harness import MB, Machine, memory_mb, milliseconds, percentile
from products import AgentsView, Longhouse, Query

PEER = "agentsview==0.46.1"
PROJECT = Path(__file__).resolve().parent.parent


def append_and_find(machine, session):
    word = "zq" + uuid.uuid4().hex[:12].translate(str.maketrans("0123456789", "ghijklmnop"))
    with (machine.home / session["path"]).open("r+b") as log:
        log.seek(-min(session["bytes"], 1 << 20), os.SEEK_END)
        record = json.loads(log.read().splitlines()[-1])
        record.pop("requestId", None)
        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        message = {"role": "user", "content": f"Now look at {word} too."}
        record.update(type="user", parentUuid=record["uuid"], uuid=str(uuid.uuid4()), message=message, timestamp=now)
        log.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
    deadline = time.monotonic() + 180
    while session["session_id"].encode() not in machine.request(machine.product.search(Query(word))):
        if time.monotonic() > deadline:
            raise RuntimeError("an appended line was never found")
        time.sleep(0.01)


def shared_figures(machine, corpus):
    product = machine.product
    largest = max((session for session in corpus["sessions"] if session["agent"] == "claude"), key=lambda session: session["bytes"])
    rare = [Query(needle["word"]) for needle in corpus["needles"] if needle["agent"] == "claude" and needle["channel"] in ("user", "assistant")]
    searches = {
        "rare word": rare,
        "common word": [Query("error")] * 30,
        "common word in one project": [Query("error", project=busiest_project(corpus))] * 30,
        "phrase": [Query("return value", is_phrase=True)] * 30,
    }
    yield "Cold import until searchable, s", milliseconds(machine.run, product.index()) / 1000
    yield "Peak memory during import, MB", machine.peak_mb
    yield "On disk, MB", machine.disk_mb()
    yield "Rescan with nothing new, ms", machine.median([product.index()] * 9)
    with machine.serving():
        machine.wait_until_idle()
        yield "Idle server memory, MB", machine.server_mb()
        for kind, queries in searches.items():
            yield f"Search over HTTP: {kind}, ms", machine.median(map(product.search, queries))
        for kind in ("rare word", "common word"):
            yield f"Search command: {kind}, ms", machine.median(map(product.search_command, searches[kind]))
        yield "Session list over HTTP, ms", machine.median([product.sessions()] * 30)
        yield "Export of the largest session, ms", machine.median([product.export(largest["session_id"])] * 30)
        appends = []
        for _ in range(3):
            time.sleep(6)  # a lone append, not one held back by the last one's rate limit
            appends.append(milliseconds(append_and_find, machine, largest))
        yield "Appended line until searchable, ms", percentile(appends, 0.5)
        missed = (needle["session_id"].encode() not in machine.request(product.search(Query(needle["word"]))) for needle in corpus["needles"])
        yield f"Planted words missed, of {len(corpus['needles'])}", sum(missed)


def busiest_project(corpus):
    return Counter(session["project"] for session in corpus["sessions"]).most_common(1)[0][0]


def briefing_figures(machine, corpus):
    project = busiest_project(corpus)
    route = f"/api/agents/briefing?project={project}"

    def hook():
        stdin = json.dumps({"cwd": f"/home/dev/code/{project}", "source": "startup"}).encode()
        if b"SESSION NOTES" not in machine.run([machine.product.binary, "hook", "session-start"], stdin):
            raise RuntimeError("the hook gave no briefing")

    yield "SessionStart hook with no server, ms", machine.median([hook] * 30)
    yield "`health` command with no server, ms", machine.median([[machine.product.binary, "health"]] * 30)
    with machine.serving():
        machine.wait_until_idle()
        yield "SessionStart hook with a server, ms", machine.median([hook] * 30)
        samples = machine.times([route] * 1000)
        yield "Briefing over HTTP, ms", percentile(samples, 0.5)
        yield "Briefing over HTTP, p99, ms", percentile(samples, 0.99)
    shutil.rmtree(machine.home / ".local")
    with machine.serving():
        samples = []
        while len(samples) < 100 or json.loads(machine.request("/api/agents/status"))["import"]:
            for _ in range(25):
                samples.append(milliseconds(machine.request, route))
                time.sleep(0.01)
        yield "Briefing over HTTP during an import, p99, ms", percentile(samples, 0.99)


def storing_figures(machine, corpus):
    """Holds the search index's lock, so that the import can only store."""
    data = machine.home / ".local/share/longhouse"
    shutil.rmtree(data)
    machine.run([machine.product.binary, "list"])
    with (data / "index.lock").open("w") as lock, closing(sqlite3.connect(data / "longhouse.db")) as database:
        fcntl.flock(lock, fcntl.LOCK_EX)
        start = time.perf_counter()
        child = subprocess.Popen(machine.product.index(), env=machine.environment, stdout=subprocess.DEVNULL)
        while database.execute("SELECT COUNT(*) FROM checkpoints WHERE stamp <> 0").fetchone()[0] < len(corpus["sessions"]):
            if child.poll() is not None:
                raise RuntimeError("the import ended early")
            time.sleep(0.05)
        seconds, peak_mb = time.perf_counter() - start, memory_mb(child.pid, "VmHWM")
        child.kill()
        child.wait()
    yield "Import without the search index, MB/s", sum(session["bytes"] for session in corpus["sessions"]) / MB / seconds
    yield "Peak memory during that, MB", peak_mb


def measure(product, corpus_home, real_logs):
    corpus = json.loads((corpus_home / "needles.json").read_text())
    with tempfile.TemporaryDirectory() as home:
        for folder in (".claude", ".codex"):
            shutil.copytree(corpus_home / folder, Path(home, folder))
        os.sync()
        yield from shared_figures(Machine(product, home), corpus)
        if isinstance(product, Longhouse):
            yield from briefing_figures(Machine(product, home), corpus)
            yield from storing_figures(Machine(product, home), corpus)
    if real_logs:
        seconds = []
        for _ in range(9):
            with tempfile.TemporaryDirectory() as home:
                shutil.copytree(real_logs, home, dirs_exist_ok=True)
                os.sync()
                seconds.append(milliseconds(Machine(product, home).run, product.index()) / 1000)
        size = sum(log.stat().st_size for log in real_logs.rglob("*.jsonl")) / MB
        yield f"Cold import of {size:.0f} MB of real logs, s", percentile(seconds, 0.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=PROJECT / "target/bench", help="where the corpus and the peer are kept")
    parser.add_argument("--binary", type=Path, help="default: build for release")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--real-logs", type=Path, metavar="HOME", help="a folder with real logs in .claude and .codex")
    parser.add_argument("--alone", action="store_true", help="leave the peer out")
    args = parser.parse_args()
    corpus, virtualenv = args.work.resolve() / f"corpus-{args.megabytes}-{args.seed}", args.work.resolve() / "agentsview"
    if not args.binary:
        subprocess.run(["cargo", "build", "--release"], cwd=PROJECT, check=True)
    if not corpus.exists():
        options = ["--out", corpus, f"--megabytes={args.megabytes}", f"--seed={args.seed}"]
        subprocess.run([sys.executable, PROJECT / "benches/corpus.py", *options], stdout=sys.stderr, check=True)
    if not args.alone and not virtualenv.exists():
        subprocess.run([sys.executable, "-m", "venv", virtualenv], check=True)
        subprocess.run([virtualenv / "bin/pip", "install", "--quiet", PEER], check=True)

    products = [Longhouse((args.binary or PROJECT / "target/release/longhouse").resolve())]
    products += [] if args.alone else [AgentsView(virtualenv)]
    table = {}
    for product in products:
        for figure, value in measure(product, corpus, args.real_logs):
            print(f"{product.name}: {figure}: {value:.2f}", file=sys.stderr)
            table.setdefault(figure, []).append(value)
    print("| | Longhouse | agentsview | Ratio |\n|---|---|---|---|")
    for figure, (ours, *theirs) in table.items():
        peer = f"{theirs[0]:.3g}" if theirs else ""
        ratio = f"{theirs[0] / ours:.1f}x" if theirs and ours else ""
        print(f"| {figure} | {ours:.3g} | {peer} | {ratio} |")


if __name__ == "__main__":
    main()
