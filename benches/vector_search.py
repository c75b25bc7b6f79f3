#!/usr/bin/env python3
"""Times hybrid search in a running server over random vectors."""

import argparse
import http.server
import json
import random
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

from recall import HTTP, get, serving

MODEL = "random"
DIMENSIONS = 384
CHUNKS_PER_SESSION = 50
SEARCHES = 50


class RandomEmbeddings(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [{"embedding": [random.gauss(0, 1) for _ in range(DIMENSIONS)]} for _ in texts]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_):
        pass


def add_sessions(address, count):
    for number in range(count):
        events = [{"role": "user", "content_text": f"Task {number}"}]
        upload = json.dumps({"provider": "bench", "events": events}).encode()
        url, headers = f"http://{address}/api/agents/ingest", {"Content-Type": "application/json"}
        HTTP.open(urllib.request.Request(url, upload, headers)).close()


def add_vectors(path):
    with sqlite3.connect(path) as database:
        for session, event in database.execute("SELECT session, id FROM events").fetchall():
            rows = [
                (session, digest, event, MODEL, random.randbytes(DIMENSIONS))
                for digest in range(CHUNKS_PER_SESSION)
            ]
            database.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?, ?)", rows)
        database.execute(
            "INSERT INTO embedded SELECT num, ?, 1, revision, NULL, randomblob(?) FROM sessions",
            (MODEL, DIMENSIONS),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--database-url", help="an empty Postgres database; default: SQLite")
    options = parser.parse_args()
    random.seed(1)
    model = http.server.HTTPServer(("127.0.0.1", 0), RandomEmbeddings)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        environment = {"HOME": scratch, "LONGHOUSE_HOME": scratch, "LONGHOUSE_LOG_LEVEL": "warn"}
        with serving(options.binary.resolve(), environment) as address:
            add_sessions(address, options.chunks // CHUNKS_PER_SESSION)
        add_vectors(f"{scratch}/longhouse.db")
        environment["LONGHOUSE_EMBEDDINGS_MODEL"] = MODEL
        environment["LONGHOUSE_EMBEDDINGS_BASE_URL"] = f"http://127.0.0.1:{model.server_port}"
        if options.database_url:
            subprocess.run([options.binary, "migrate", "--to", options.database_url], env=environment, check=True)
            environment["LONGHOUSE_DATABASE_URL"] = options.database_url
            # Returns once pgvector's index is built.
            subprocess.run([options.binary, "index"], env=environment, check=True)
        with serving(options.binary.resolve(), environment) as address:
            times = []
            for _ in range(SEARCHES):
                started = time.perf_counter()
                found = get(address, "sessions/semantic", query="anything")
                times.append(1000 * (time.perf_counter() - started))
                if not found["sessions"]:
                    raise SystemExit(f"nothing was found: {found}")
    print(f"{options.chunks} chunks: median {statistics.median(times):.1f} ms, first {times[0]:.0f} ms")


if __name__ == "__main__":
    main()
