"""A GitHub on loopback, with as much of the REST API as a review uses."""

import base64
import hashlib
import hmac
import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

SECRET = "it-is-a-secret"


def signed(event, payload, *, secret=SECRET, delivery=None):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    headers = {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        "X-Hub-Signature-256": "sha256="
        + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest(),
    }
    return headers, body


class StandIn:
    """It has one pull request. `refusals` are answers that come before the real ones."""

    token = "token-of-the-stand-in"

    def __init__(self):
        self.pull = None
        self.files = []
        self.blobs = {}
        self.permissions = {}
        self.statuses = []
        self.requests = []
        self.refusals = []
        self.headers = {}
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, files):
        """Make the pull request one that adds these files."""
        self.files = []
        for path, text in files.items():
            lines, sha = text.splitlines(), hashlib.sha1(text.encode()).hexdigest()
            patch = "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)])
            self.blobs[sha] = text
            self.files.append(
                {
                    "sha": sha,
                    "filename": path,
                    "status": "added",
                    "changes": len(lines),
                    "patch": patch,
                }
            )

    def status_of(self, sha):
        return [status["state"] for at, status in self.statuses if at == sha][-1]

    def answer(self, method, target, body):
        self.requests.append(target)
        self.answering.wait()
        if self.refusals:
            return self.refusals.pop(0)
        url = urlsplit(target)
        route = re.sub(r"^/repos/[^/]+/[^/]+/", "", url.path).split("/")
        match method, route:
            case "GET", ["pulls", _] if self.pull:
                return 200, {}, self.pull
            case "GET", ["pulls", _, "files"]:
                return self._page(url)
            case "GET", ["git", "blobs", sha] if sha in self.blobs:
                content = base64.encodebytes(self.blobs[sha].encode()).decode()
                return 200, {}, {"content": content, "encoding": "base64"}
            case "GET", ["collaborators", login, "permission"]:
                return 200, {}, {"permission": self.permissions.get(login, "read")}
            case "POST", ["statuses", sha]:
                self.statuses.append((sha, json.loads(body)))
                return 201, {}, {}
        return 404, {}, {"message": "Not Found"}

    def _page(self, url):
        query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
        size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
        listed = self.files[:3000]
        link = {"Link": f'<{self.url}{url.path}?per_page={size}&page={page + 1}>; rel="next"'}
        more = page * size < len(listed)
        return 200, link if more else {}, listed[(page - 1) * size : page * size]


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        github = self.server.github
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") == f"Bearer {github.token}":
            status, headers, answer = github.answer(self.command, self.path, body)
        else:
            status, headers, answer = 401, {}, {"message": "Bad credentials"}
        data = json.dumps(answer).encode()
        self.send_response_only(status)
        for name, value in {**github.headers, **headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = _serve
