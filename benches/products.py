"""How each product is asked for the same thing. A list is a command, and a string an HTTP GET."""

from collections import namedtuple
from urllib.parse import urlencode

LIMIT = 20
Query = namedtuple("Query", "text is_phrase project", defaults=[False, ""])


def quoted(query):
    return f'"{query.text}"' if query.is_phrase else query.text


class Longhouse:
    name = "longhouse"
    environment = {}

    def __init__(self, binary):
        self.binary = binary

    def index(self):
        return [self.binary, "index"]

    def serve(self, port):
        return [self.binary, "serve", f"--listen=127.0.0.1:{port}"]

    def search_command(self, query):
        return [self.binary, "search", quoted(query), "--json", f"--limit={LIMIT}", f"--project={query.project}"]

    def search(self, query):
        return "/api/agents/search?" + urlencode({"q": quoted(query), "limit": LIMIT, "project": query.project})

    def sessions(self):
        return f"/api/agents/sessions?limit={LIMIT}"

    def export(self, session):
        return f"/api/agents/sessions/{session}/export?format=markdown&include_tools=true"


class AgentsView:
    """Its ranked search covers prompts and replies, and leaves out tool input and output."""

    name = "agentsview"
    environment = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}

    def __init__(self, virtualenv):
        # The native binary, without its Python launcher.
        self.binary = next(virtualenv.glob("lib/*/site-packages/agentsview/bin/agentsview"))

    def index(self):
        return ["env", "AGENTSVIEW_NO_DAEMON=1", self.binary, "sync"]

    def serve(self, port):
        return [self.binary, "serve", "--no-browser", "--no-update-check", f"--port={port}"]

    def search_command(self, query):
        flags = ["--json", "--include-one-shot", "--fts", f"--limit={LIMIT}", f"--project={query.project.replace('-', '_')}"]
        return [self.binary, "session", "search", quoted(query), *flags]

    def search(self, query):
        return "/api/v1/search?" + urlencode({"q": quoted(query), "limit": LIMIT, "project": query.project.replace("-", "_")})

    def sessions(self):
        return f"/api/v1/sessions?include_one_shot=true&limit={LIMIT}"

    def export(self, session):
        return f"/api/v1/sessions/{session}/md"
