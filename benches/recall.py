#!/usr/bin/env python3
"""Measures how well Longhouse finds labelled sessions, and how often it offers unrelated ones.

The labels file is JSON: {"recall": [{"query": "...", "session_ids": ["..."]}]}. A query is a hit
if any of its sessions is returned.
"""

import argparse
import collections
import contextlib
import json
import socket
import subprocess
import tempfile
import time
import urllib.parse
import urllib.request
from pathlib import Path

UNRELATED_PROMPTS = Path(__file__).with_name("unrelated_prompts.txt")
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def get(address, route, **parameters):
    url = f"http://{address}/api/agents/{route}?{urllib.parse.urlencode(parameters)}"
    with HTTP.open(url) as response:
        return json.load(response)


@contextlib.contextmanager
def serving(binary, environment):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    server = subprocess.Popen([binary, "serve", "--no-watch", "--listen", address], env=environment)
    try:
        while True:
            try:
                status = get(address, "status")
                break
            except OSError:
                if server.poll() is not None:
                    raise SystemExit("the server did not start")
                time.sleep(0.1)
        if status["failures"]:
            raise SystemExit(f"a job failed: {status['failures'][0]['error']}")
        yield address
    finally:
        server.terminate()
        server.wait()


def rate(count, total):
    return f"{count}/{total} ({100 * count / total:.1f}%)"


def measure_ranking(address, name, route, labels, verbose):
    places = []
    for label in labels:
        found = get(address, route, query=label["query"], limit=5)["sessions"]
        hits = [place for place, it in enumerate(found, 1) if it["id"] in label["session_ids"]]
        places.append(hits[0] if hits else None)
        if verbose and places[-1] != 1:
            print(f"  place {places[-1] or '-'}: {label['query']}")
    first, listed = places.count(1), len(places) - places.count(None)
    print(f"{name}: first {rate(first, len(labels))}, top five {rate(listed, len(labels))}")


def measure_similar_work(address, labels, verbose):
    sessions = get(address, "sessions", limit=1000)["sessions"]
    project = collections.Counter(it["project"] for it in sessions).most_common(1)[0][0]

    def offered(prompt):
        answer = get(address, "briefing", project=project, query=prompt, source="prompt")
        return answer["briefing"] or ""

    lines = UNRELATED_PROMPTS.read_text().splitlines()
    prompts = [line for line in lines if line and not line.startswith("#")]
    fired = [prompt for prompt in prompts if offered(prompt)]
    if verbose:
        for prompt in fired:
            print(f"  fired: {prompt}")
    answers = [(offered(label["query"]), label["session_ids"]) for label in labels]
    right = sum(any(session[-8:] in text for session in wanted) for text, wanted in answers)
    print(
        f"similar work: fires on {rate(len(fired), len(prompts))} unrelated prompts and on "
        f"{rate(sum(bool(text) for text, _ in answers), len(labels))} labelled queries, "
        f"naming the labelled session for {right}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("history", type=Path, help="a home folder that holds agents' logs")
    parser.add_argument("labels", type=Path)
    parser.add_argument("model", type=Path, nargs="?", help="a folder with all-MiniLM-L6-v2")
    parser.add_argument("--keep", type=Path, help="keep the archive here, for a quick second run")
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    options = parser.parse_args()
    binary, labels = options.binary.resolve(), json.loads(options.labels.read_text())["recall"]
    rounds = [("keywords", "sessions", {})]
    if options.model:
        model = {"LONGHOUSE_EMBEDDINGS_MODEL": str(options.model.resolve())}
        rounds.append(("hybrid", "sessions/semantic", model))
    with tempfile.TemporaryDirectory() as scratch:
        archive = str(options.keep.resolve()) if options.keep else f"{scratch}/archive"
        for name, route, settings in rounds:
            environment = {"HOME": scratch, "LONGHOUSE_HOME": archive, "LONGHOUSE_LOG_LEVEL": "warn"}
            environment.update(settings)
            logs = sorted(options.history.resolve().iterdir())
            subprocess.run([binary, "index", *logs], env=environment, check=True)
            with serving(binary, environment) as address:
                measure_ranking(address, name, route, labels, options.verbose)
                measure_similar_work(address, labels, options.verbose)


if __name__ == "__main__":
    main()
