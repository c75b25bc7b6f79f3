"""Reads Claude Code's and Codex's logs just far enough to check a briefing, with none of Longhouse's code."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

Record = dict[str, Any]
SHORT_ID = 8


class Kind(Enum):
    USER = auto()
    REPLY = auto()
    CALL = auto()
    RESULT = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Entry:
    time: str
    kind: Kind
    text: str


@dataclass(frozen=True)
class Session:
    log: Path
    entries: list[Entry]
    branches: set[str]
    is_persons: bool

    @property
    def short_id(self) -> str:
        return self.log.stem[-SHORT_ID:]

    @property
    def ended(self) -> str:
        return max(entry.time for entry in self.entries if entry.kind is not Kind.OTHER)

    def texts(self, *kinds: Kind) -> list[str]:
        return [entry.text for entry in self.entries if entry.kind in kinds]


def strings(value: object) -> str:
    """All the text in a value, also where it is JSON inside a string."""
    if isinstance(value, dict):
        return "\n".join(strings(part) for name, part in value.items() if name != "type")
    if isinstance(value, list):
        return "\n".join(strings(part) for part in value)
    if isinstance(value, str) and value.startswith("{"):
        try:
            return strings(json.loads(value))
        except ValueError:
            return value
    return value if isinstance(value, str) else ""


def claude_entries(record: Record) -> Iterator[tuple[Kind, str]]:
    if record.get("type") not in ("user", "assistant"):
        yield Kind.OTHER, strings(record)
        return
    content = record["message"]["content"]
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "tool_use":
            yield Kind.CALL, strings(block["input"])
        elif block["type"] == "tool_result":
            yield Kind.RESULT, strings(block.get("content"))
        elif block["type"] == "text" and block["text"].startswith("<bash-"):
            yield Kind.CALL if block["text"].startswith("<bash-input") else Kind.RESULT, block["text"].split(">", 1)[1]
        elif block["type"] == "text":
            yield Kind.USER if record["type"] == "user" else Kind.REPLY, block["text"]


def codex_entries(record: Record) -> Iterator[tuple[Kind, str]]:
    payload = record["payload"]
    kind = str(payload.get("type"))
    if record["type"] != "response_item":
        yield Kind.OTHER, strings(payload)
    elif kind == "message":
        yield Kind.REPLY if payload["role"] == "assistant" else Kind.USER, strings(payload["content"])
    elif kind.endswith("_output"):
        yield Kind.RESULT, strings(payload.get("output"))
    elif kind.endswith("_call"):
        yield Kind.CALL, strings([payload.get("arguments"), payload.get("input")]).replace("\\n", "\n")


def read(log: Path) -> Session:
    records = [json.loads(line) for line in log.read_bytes().splitlines() if line.strip()]
    entries = [
        Entry(record.get("timestamp", ""), kind, text)
        for record in records
        for kind, text in (codex_entries if "payload" in record else claude_entries)(record)
    ]
    headers = [record["payload"] for record in records if record.get("type") == "session_meta"][:1]
    branches = {record.get("gitBranch") for record in records} | {(header.get("git") or {}).get("branch") for header in headers}
    is_scripted = any(header.get("source") not in ("cli", "vscode") for header in headers) or any(
        str(record.get("entrypoint")).startswith("sdk") for record in records
    )
    return Session(log, entries, set(filter(None, branches)), not is_scripted)


def history(home: Path) -> list[Session]:
    """In the order in which they ended."""
    return sorted(map(read, home.rglob("*.jsonl")), key=lambda session: session.ended)
