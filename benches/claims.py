"""Finds the statements in a briefing that the raw logs contradict or do not hold.

It knows the kinds of falsehood that can be decided by machine. It cannot tell whether a line is useful.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from raw_sessions import Entry, Kind, Session

ANNOUNCED = re.compile(r"^\[(\S+)(?: \(root-commit\))? ([0-9a-f]{7,})\] (.+)$", re.MULTILINE)
CITED = re.compile(r"\b([0-9a-f]{8})(?:, PR #\d+)?\)?(?::|$)")
EXCHANGE = re.compile(r'"(.+?)" → "(.+?)"(?=; then |$)')
FAILURE = re.compile(r"\b[1-9]\d* failed|^(--- )?FAIL|[Ee]xit(ed with)? code:? [1-9]", re.MULTILINE)
# Enough of a quote to find it, and too little to span two blocks of Markdown.
QUOTED_LETTERS = 24


@dataclass(frozen=True)
class GitCommit:
    subject: str
    paths: list[str]


@dataclass(frozen=True)
class Claim:
    text: str
    holds: bool


@cache
def letters(text: str) -> str:
    """Without links' targets and paths' folders, which a quote leaves out."""
    return "".join(filter(str.isalnum, re.sub(r"\]\([^)]*\)|(?<![\w.-])[\w.-]+/", "", text))).lower()


def places_of(quote: str, session: Session, *kinds: Kind) -> list[int]:
    start = letters(quote.removeprefix("Planned: "))[:QUOTED_LETTERS]
    return [index for index, entry in enumerate(session.entries) if entry.kind in kinds and start in letters(entry.text)]


def is_result(reply: str, session: Session) -> bool:
    """No tool call follows it before the person speaks, or the agent is woken."""
    for index in places_of(reply, session, Kind.REPLY):
        following = (entry.kind for entry in session.entries[index + 1 :] if entry.kind in (Kind.CALL, Kind.USER))
        if next(following, Kind.USER) is Kind.USER:
            return True
    return reply.startswith("Planned: ")


def is_one_turn(request: str, reply: str, session: Session) -> bool:
    def is_request(entry: Entry) -> bool:
        return entry.kind is Kind.USER and len(entry.text) > 30 and not entry.text.startswith(("<", "[", "This session is being", "Base dir"))

    spoken = (Kind.USER, Kind.OTHER)
    return any(
        asked < answered and not any(is_request(entry) and letters(request)[:QUOTED_LETTERS] not in letters(entry.text) for entry in session.entries[asked + 1 : answered])
        for asked in places_of(request, session, *spoken)
        for answered in places_of(reply, session, Kind.REPLY, Kind.CALL)
    )


def announced(session: Session) -> list[tuple[str, str, str]]:
    """The branch, hash and subject of each commit that git told of."""
    return [found for output in session.texts(Kind.RESULT) for found in ANNOUNCED.findall(output)]


def last_output(command: str, session: Session) -> str | None:
    runs = [index for index, entry in enumerate(session.entries) if entry.kind is Kind.CALL and command in " ".join(entry.text.split())]
    if not runs:
        return None
    return "\n".join(entry.text for entry in session.entries[runs[-1] :] if entry.kind in (Kind.RESULT, Kind.OTHER))


def is_committed(path: str, session: Session, known: list[Session], commits: list[GitCommit]) -> bool:
    """Git has it in a commit that the logs show being made after the session last named the file in an edit."""
    edits = (entry for entry in session.entries if entry.kind is Kind.CALL and path in entry.text and "git " not in entry.text)
    edited = max((entry.time for entry in edits), default="")
    subjects = {commit.subject for commit in commits if path in commit.paths}
    later = (entry for other in known for entry in other.entries if entry.kind is Kind.RESULT and entry.time > edited)
    return any(subject in subjects and branch in session.branches for entry in later for branch, _, subject in ANNOUNCED.findall(entry.text))


def of_line(line: str, session: Session, known: list[Session], commits: list[GitCommit]) -> Iterator[Claim]:
    made, outputs = announced(session), "\n".join(session.texts(Kind.RESULT, Kind.OTHER))
    for branch in re.findall(r"(?:claude_code|codex) on ([^ ,]+)", line):
        yield Claim(f"on {branch}", branch in {it for it, _, _ in made} or (branch in session.branches or branch in outputs))
    for request, reply in EXCHANGE.findall(re.sub(r'^.*?(?=: ")|"; then "[^→]*?"(?=; then|$)', "", line)):
        request = request.rsplit('; then "', 1)[-1]
        yield Claim(f"{request} → {reply}", is_one_turn(request, reply, session) and is_result(reply, session))
    for subject, short in re.findall(r'Committed: "(.+?)"(?: \(([0-9a-f]+)\))?(?:,|\.| and|$)', line):
        is_made = bool(places_of(subject, session, Kind.CALL, Kind.RESULT, Kind.OTHER))
        hashes = [it for _, it, own in made if own == subject]
        yield Claim(f"committed {subject}", is_made and (not short or (hashes[-1].startswith(short) if hashes else short in outputs)))
    for listed in re.findall(r"no commit seen: (.+?)(?: and \d+ more|, on |, in | \(|$)", line):
        for path in listed.split(", "):
            yield Claim(f"not committed: {path}", not is_committed(path, session, known, commits))
    for command in re.findall(r"Failed when last run: `(?:cd \S+ && )?(.+?)`", line):
        yield Claim(f"fails: {command}", bool(FAILURE.search(last_output(command, session) or "")))
    for request in re.findall(r'(?:no reply|Unanswered request|Interrupted request): "(.+?)"(?:;|, on|, in| \(|$)', line):
        spoken = [entry.kind for entry in session.entries if entry.kind in (Kind.USER, Kind.REPLY, Kind.CALL)]
        is_cut = spoken[-1] is not Kind.REPLY or session.texts(Kind.REPLY)[-1].rstrip().endswith(":")
        yield Claim(f"open: {request}", is_cut and bool(places_of(request, session, Kind.USER, Kind.OTHER)))
    for branch in re.findall(r"^- (\S+): .*no push seen", line):
        last = max((entry.time for other in known for entry in other.entries if f"[{branch} " in entry.text), default="9")
        pushes = (entry for other in known for entry in other.entries if entry.kind is Kind.RESULT and entry.time > last)
        yield Claim(f"not pushed: {branch}", not any(f"{branch} -> {branch}" in it.text and "rejected" not in it.text for it in pushes))
    for number in re.findall(r"^- (?:\S+: )?PR #(\d+)\b.*, (?:open|draft)\b", line):
        merged = re.compile(rf"Merge pull request #{number} |[Mm]erged pull request \S*#{number}\b")
        is_merged = any(merged.search(text) for other in known for text in other.texts(Kind.RESULT))
        yield Claim(f"open: PR {number}", not is_merged and any(number in text for text in session.texts(Kind.RESULT, Kind.OTHER)))


def of_briefing(briefing: str, known: list[Session], commits: list[GitCommit]) -> Iterator[Claim]:
    """`known` are the sessions that it was made from."""
    by_id, heading = {session.short_id: session for session in known}, None
    for line in briefing.splitlines()[1:-1]:
        if line.startswith("- Passed lately: "):
            for commands, short_id in re.findall(r"((?:`[^`]+`(?:, )?)+) \(([0-9a-f]{8})\)", line):
                for command in re.findall(r"`(?:cd \S+ && )?([^`]+)`", commands):
                    yield Claim(f"passed: {command}", any(last_output(command, other) is not None for other in known if other.short_id == short_id or not other.is_persons))
            continue
        cited = next((by_id[short_id] for short_id in CITED.findall(line) if short_id in by_id), None)
        if not line.startswith("- "):
            heading = cited
        if session := cited or heading:
            yield from of_line(line, session, known, commits)
        elif line.startswith("- "):
            yield Claim(f"names its session: {line}", False)
