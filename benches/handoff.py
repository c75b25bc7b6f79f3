#!/usr/bin/env python3
"""Replays a history and counts the labelled facts that briefings pass on, with no model.

The labels are {"handoff": [{"after_session_id": ID, "must_mention": [[WORDING, ...], ...]}]}.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')


def moved(log, shift):
    def later(match):
        return b'"timestamp":"%s"' % (datetime.fromisoformat(match[1].decode()) + shift).isoformat().encode()

    return TIMESTAMP.sub(later, log.read_bytes())


def briefing_after(session, logs, shift, binary):
    with tempfile.TemporaryDirectory() as home:

        def longhouse(*arguments):
            command = [binary, *arguments, "--json"]
            return json.loads(subprocess.run(command, env={"HOME": home}, stdout=subprocess.PIPE, check=True).stdout)

        for log in logs:
            Path(home, log.name).write_bytes(moved(log, shift))
        longhouse("index", home)
        return longhouse("briefing", "--project", longhouse("show", session)["project"], "--max-tokens", "1000")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("home", type=Path, help="a folder of Claude Code logs")
    parser.add_argument("labels", type=Path)
    parser.add_argument("--minutes-away", type=int, default=3 * 24 * 60, help="since the last session (default: 3 days)")
    parser.add_argument("--at-least", type=float, default=0, metavar="PERCENT")
    parser.add_argument("--show", action="store_true", help="print each briefing")
    args = parser.parse_args()

    ended = {log: max(TIMESTAMP.findall(log.read_bytes()), default=b"") for log in args.home.rglob("*.jsonl")}
    end_of = {log.stem: time for log, time in ended.items()}
    found = total = 0
    for point in json.loads(args.labels.read_text())["handoff"]:
        last, facts = point["after_session_id"], point["must_mention"]
        logs = [log for log, time in ended.items() if time <= end_of[last]]
        shift = datetime.now(timezone.utc) - timedelta(minutes=args.minutes_away) - datetime.fromisoformat(end_of[last].decode())
        briefing = briefing_after(last, logs, shift, args.binary.resolve())
        text = briefing["briefing"] or ""
        missed = [fact for fact in facts if not any(wording.lower() in text.lower() for wording in fact)]
        found, total = found + len(facts) - len(missed), total + len(facts)
        print(f"{last}: {briefing['tokens']} tokens, missed {missed or 'nothing'}")
        if args.show:
            print(text, end="\n\n")
    print(f"{found} of {total} facts ({found / total:.0%})")
    return 100 * found < args.at_least * total


if __name__ == "__main__":
    sys.exit(main())
