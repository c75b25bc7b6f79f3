#!/usr/bin/env python3
"""Counts prompts and tokens in raw Claude Code and Codex logs, and compares Longhouse's counts.

Longhouse follows each log in order and marks what was copied. This pools a whole history instead,
and counts each thing once by its identity. Exits with 1 on any difference.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Counts = Counter[str]

CLAUDE_TOKENS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_creation": "cache_creation_input_tokens",
}
FIGURES = ["prompts", *CLAUDE_TOKENS]
# Claude Code's own tags have a dash or an underscore in their names, unlike HTML's.
ELEMENT = re.compile(r"<([a-z]+[-_][a-z_-]+)[^>]*>.*?</\1>", re.DOTALL)
NOT_TYPED = ("[Request interrupted", "Another Claude session", "Operation stopped by hook", "<task-notification>")


def logs(folder: Path) -> Iterator[list[Record]]:
    for path in sorted(folder.rglob("*.jsonl")):
        yield [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def typed_text(content: str | list[Record] | None) -> str:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    texts = [block["text"] for block in blocks if block["type"] == "text" and not block["text"].startswith(NOT_TYPED)]
    typed = filter(None, (ELEMENT.sub("", text).strip() for text in texts))
    return "\n".join(typed) or "".join("image" for block in blocks if block["type"] == "image")


def claude_prompts(log: list[Record]) -> Iterator[tuple[str, str]]:
    """The time and text of each."""
    has_attachments = any(record.get("attachment", {}).get("type") == "queued_command" for record in log)
    waiting: list[tuple[str, str]] = []
    for record in log:
        message = record.get("attachment") or record
        is_human = (message.get("origin") or {}).get("kind", "human") == "human"
        if not is_human or any(record.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary")):
            continue
        if record["type"] == "user":
            yield record["timestamp"], typed_text(record["message"]["content"])
        elif message["type"] == "queued_command" and message.get("commandMode", "prompt") == "prompt":
            yield record["timestamp"], typed_text(message["prompt"])
        elif record["type"] == "queue-operation" and not has_attachments:
            text = typed_text(record.get("content"))
            if record["operation"] == "enqueue" and text and not text.startswith(("/", "{")):
                waiting.append((record["timestamp"], text))
            elif record["operation"] == "remove" and waiting:
                yield waiting.pop(0)
            elif record["operation"] in ("dequeue", "popAll"):
                waiting.clear()


def count_claude(home: Path) -> Counts:
    prompts: set[tuple[str, str]] = set()
    responses: dict[tuple[str, int], Counts] = {}
    for log in logs(home / ".claude/projects"):
        prompts.update(prompt for prompt in claude_prompts(log) if prompt[1])
        for message in (record["message"] for record in log if record["type"] == "assistant"):
            usage = message.get("usage") or {}
            advice = [request for request in usage.get("iterations") or [] if request["type"] == "advisor_message"]
            for index, request in enumerate([usage, *advice]):
                tokens = Counter({name: request.get(field) or 0 for name, field in CLAUDE_TOKENS.items()})
                responses[message["id"], index] = responses.get((message["id"], index), Counter()) | tokens
    return sum(responses.values(), Counter(prompts=len(prompts)))


def codex_prompts(log: list[Record]) -> Iterator[tuple[str, int]]:
    """The turn of each, and its place in the turn. A copy keeps both."""
    turn, place, is_reviewing = "", 0, False
    for record in log:
        payload = record["payload"]
        kind = payload.get("item", payload).get("type")
        if kind == "task_started":
            turn, place = payload.get("turn_id", ""), 0
        elif kind in ("entered_review_mode", "exited_review_mode"):
            is_reviewing = kind == "entered_review_mode"
        elif kind in ("user_message", "UserMessage") and not is_reviewing:
            place += 1
            if not payload.get("message", "").startswith("<codex_delegation>"):
                yield turn or record["timestamp"], place


def count_codex(home: Path) -> Counts:
    prompts: set[tuple[str, int]] = set()
    # A running total comes about only once, however often it is repeated or copied.
    responses: dict[str, Record] = {}
    for folder in ("sessions", "archived_sessions"):
        for log in logs(home / ".codex" / folder):
            header = log[0]["payload"]
            if isinstance(header.get("source", ""), str):
                prompts.update(codex_prompts(log))
            family = header.get("forked_from_id") or header["id"]
            for info in filter(None, (record["payload"].get("info") for record in log)):
                responses.setdefault(json.dumps([family, info["total_token_usage"]]), info["last_token_usage"])
    counts = Counter(prompts=len(prompts))
    for usage in responses.values():
        read, written = usage["cached_input_tokens"], usage.get("cache_write_input_tokens", 0)
        fresh = usage["input_tokens"] - read - written
        counts.update(input=fresh, output=usage["output_tokens"], cache_read=read, cache_creation=written)
    return counts


def archived_sessions(binary: Path, home: Path) -> Iterator[Record]:
    with tempfile.TemporaryDirectory() as scratch:

        def longhouse(*arguments: str) -> Any:
            command = [str(binary), *arguments, "--json"]
            return json.loads(subprocess.run(command, env={"HOME": scratch}, stdout=subprocess.PIPE, check=True).stdout)

        longhouse("index", str(home))
        offset = 0
        while page := longhouse("list", "--include-agents", "--limit=100", f"--offset={offset}")["sessions"]:
            yield from page
            offset += len(page)


def count_sessions(sessions: Iterable[Record]) -> Counts:
    counts: Counts = Counter()
    for session in sessions:
        counts["prompts"] += session["user_turns"]
        for usage in session["usage"].values():
            counts.update(usage)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("homes", type=Path, nargs="+", metavar="home", help="a folder with .claude or .codex in it")
    arguments = parser.parse_args()
    agrees = True
    for home in arguments.homes:
        raw = {"claude_code": count_claude(home), "codex": count_codex(home)}
        if not any(counts.total() for counts in raw.values()):
            parser.error(f"{home} holds no prompts or tokens")
        sessions = list(archived_sessions(arguments.binary.resolve(), home.resolve()))
        for provider, expected in raw.items():
            found = count_sessions(session for session in sessions if session["provider"] == provider)
            print(f"{home} {provider}:", ", ".join(f"{expected[name]} {name}" for name in FIGURES))
            for name in (name for name in FIGURES if found[name] != expected[name]):
                print(f"  but Longhouse counts {found[name]} {name}")
                agrees = False
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
