#!/usr/bin/env python3
"""Replays histories, and counts the facts that briefings pass on and their false statements, with no model.

A history is a folder of Claude Code and Codex logs, and a file of labels. The labels may give points:
{"handoff": [{"after_session_id": ID, "must_mention": [[WORDING, ...], ...]}]}. Or they give git's commits:
{"commits": [{"subject": TEXT, "paths": [PATH, ...]}]}. Every third session is then a point, and its facts are the last
of those commits that each of the last two sessions was seen to make.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import claims
import raw_sessions
from raw_sessions import Kind, Session

POINT_EVERY = 3
SESSIONS_WITH_FACTS = 2


@dataclass(frozen=True)
class Point:
    last: Session
    # Each is told if any of its wordings is.
    facts: list[list[str]]


@dataclass
class Score:
    briefings: int = 0
    facts: int = 0
    told: int = 0
    statements: int = 0
    false: int = 0


def last_commit(session: Session, subjects: set[str]) -> str | None:
    """A log that ends before a call's result does not show that it worked."""
    answered = max((index for index, entry in enumerate(session.entries) if entry.kind is Kind.RESULT), default=0)
    commands = (entry.text for entry in reversed(session.entries[:answered]) if entry.kind is Kind.CALL and "git commit" in entry.text)
    return next((subject for command in commands for subject in sorted(subjects, key=command.rfind, reverse=True) if subject in command), None)


def points(sessions: list[Session], labels: dict[str, Any]) -> Iterator[Point]:
    if "handoff" in labels:
        by_id = {session.log.stem: session for session in sessions}
        yield from (Point(by_id[it["after_session_id"]], it["must_mention"]) for it in labels["handoff"])
        return
    subjects = {commit["subject"] for commit in labels["commits"] if not commit["subject"].lower().startswith("merge ")}
    own = [session for session in sessions if session.is_persons]
    for end in range(len(own), 1, -POINT_EVERY):
        latest = (last_commit(session, subjects) for session in own[max(0, end - SESSIONS_WITH_FACTS) : end])
        yield Point(own[end - 1], [[subject] for subject in latest if subject])


def briefing_after(last: Session, known: list[Session], away: timedelta, binary: Path) -> str:
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "LONGHOUSE_TEST_NOW": (datetime.fromisoformat(last.ended) + away).isoformat()}

        def longhouse(*arguments: str) -> Any:
            return json.loads(subprocess.run([binary, *arguments, "--json"], env=environment, stdout=subprocess.PIPE, check=True).stdout)

        longhouse("index", *(str(session.log) for session in known))
        project = longhouse("show", last.short_id)["project"]
        return str(longhouse("briefing", "--project", project, "--max-tokens", "1000")["briefing"] or "")


def score(home: Path, labels: dict[str, Any], args: argparse.Namespace) -> Score:
    sessions, total = raw_sessions.history(home), Score()
    commits = [claims.GitCommit(commit["subject"], commit["paths"]) for commit in labels.get("commits", [])]
    for point in points(sessions, labels):
        known = [session for session in sessions if session.ended <= point.last.ended]
        text = briefing_after(point.last, known, timedelta(minutes=args.minutes_away), args.binary.resolve())
        missed = [fact for fact in point.facts if not any(wording.lower() in text.lower() for wording in fact)]
        checked = list(claims.of_briefing(text, known, commits))
        false = [claim.text for claim in checked if not claim.holds]
        total.briefings += 1
        total.facts += len(point.facts)
        total.told += len(point.facts) - len(missed)
        total.statements += len(checked)
        total.false += len(false)
        for problem in [*(f"missed {fact}" for fact in missed), *(f"false: {claim}" for claim in false)]:
            print(f"after {point.last.short_id}, {problem}")
        if args.show:
            print(text, end="\n\n")
    return total


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("histories", nargs="+", type=Path, metavar="HOME LABELS")
    parser.add_argument("--minutes-away", type=int, default=3 * 24 * 60, help="since the last session (default: 3 days)")
    parser.add_argument("--at-least", type=float, default=0, metavar="PERCENT", help="of each history's facts")
    parser.add_argument("--false-at-most", type=int, default=sys.maxsize, metavar="COUNT", help="in each history")
    parser.add_argument("--show", action="store_true", help="print each briefing")
    args = parser.parse_args()
    if len(args.histories) % 2:
        parser.error("give a file of labels after each folder of logs")
    has_failed = False
    for home, labels in zip(args.histories[::2], args.histories[1::2]):
        total = score(home, json.loads(labels.read_text()), args)
        print(f"{labels.name}: {total.briefings} briefings, {total.told} of {total.facts} facts, {total.false} of {total.statements} statements false")
        has_failed |= 100 * total.told < args.at_least * total.facts or total.false > args.false_at_most
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
