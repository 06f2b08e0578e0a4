"""A GitHub on loopback, with as much of the REST API as a review uses.

Routes, fields and limits follow GitHub's OpenAPI description. Redirects follow the recording of a
renamed repository in @octokit/fixtures.
"""

import base64
import difflib
import hashlib
import hmac
import json
import re
import threading
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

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


BASE = "0" * 40
_LARGEST_PATCH = 20_000
_NOT_FOUND = 404, {}, {"message": "Not Found"}


@dataclass
class Pull:
    """`trees` are the files after each commit, and `before` those of the merge base."""

    shown: dict | None = None
    before: dict = field(default_factory=dict)
    trees: list = field(default_factory=lambda: [{"README.md": b"Hello\n"}])
    renames: dict = field(default_factory=dict)
    reviews: dict = field(default_factory=dict)
    most_listed: int = 3000

    @property
    def files(self):
        return _diff(self.before, self.trees[-1], self.renames)


@dataclass
class Repository:
    id: int
    full_name: str
    pulls: defaultdict = field(default_factory=lambda: defaultdict(Pull))


class StandIn:
    """`refusals` are answers that come before the real ones, and paths like `down` get 502."""

    token = "token-of-the-stand-in"

    def __init__(self):
        self.repository = Repository(1296, "acme/shop")
        self.names = {"acme/shop": self.repository}
        self.blobs = {}
        self.permissions = {}
        self.statuses = []
        self.requests = []
        self.refusals = []
        self.down = None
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

    def add(self, *commits, before=None, renames=None, number=7):
        """Make a pull request of commits that write these files. None deletes one."""
        pull, trees = self.repository.pulls[number], [{}]
        for files in (before or {}, *commits):
            written = {**trees[-1], **files}
            trees.append({path: _bytes(each) for path, each in written.items() if each is not None})
            self.blobs |= {_sha(content): content for content in trees[-1].values()}
        pull.before, pull.trees, pull.renames = trees[1], trees[2:], renames or {}
        return pull

    def happen(self, payload):
        """Let what a delivery tells be so, unless something later is."""
        if told := payload.get("pull_request"):
            pull = self.repository.pulls[told["number"]]
            if pull.shown is None or pull.shown["updated_at"] < told["updated_at"]:
                pull.shown = told
            if review := payload.get("review"):
                known = pull.reviews.setdefault(review["id"], dict(review))
                if known["state"] != "DISMISSED":
                    known["state"] = review["state"].upper()

    def rename(self, name):
        self.repository.full_name = name
        self.names[name] = self.repository

    def create(self, id, name):
        """Later calls are about the new repository, which ends any redirect from its name."""
        self.repository = self.names[name] = Repository(id, name)

    def status_of(self, sha, repository_id=None):
        return [
            status["state"]
            for at, status in self.statuses
            if at == sha and repository_id in (None, status["repository_id"])
        ][-1]

    def answer(self, method, target, headers, body):
        self.requests.append(target)
        self.answering.wait()
        if self.refusals:
            return self.refusals.pop(0)
        if self.down and re.search(self.down, target):
            return 502, {}, {"message": "Server Error"}
        url = urlsplit(target)
        match [unquote(step) for step in url.path.split("/")[1:]]:
            case ["repos", owner, name, *route] if found := self.names.get(f"{owner}/{name}"):
                if found.full_name != f"{owner}/{name}":
                    moved = target.replace(f"/repos/{owner}/{name}", f"/repositories/{found.id}")
                    return 301 if method == "GET" else 307, {"Location": self.url + moved}, {}
            case ["repositories", id, *route]:
                found = next((each for each in self.names.values() if each.id == int(id)), None)
            case _:
                found = None
        if found and method == "POST" and route[0] == "statuses":
            self.statuses.append((route[1], {**json.loads(body), "repository_id": found.id}))
            return 201, {}, {}
        return self._get(found, route, url, headers) if found and method == "GET" else _NOT_FOUND

    def _get(self, repository, route, url, headers):
        match route:
            case []:
                return 200, {}, {"id": repository.id, "full_name": repository.full_name}
            case ["pulls", number, *part]:
                return self._of_pull(repository.pulls[int(number)], int(number), part, url)
            case ["commits", sha]:
                pull, position = repository.pulls[int(sha[:20])], int(sha[20:])
                trees = [pull.before, *pull.trees]
                status, link, files = self._page(url, _diff(*trees[position : position + 2], {}))
                return status, link, {"sha": sha, "files": files}
            case ["compare", _]:
                return 200, {}, {"merge_base_commit": {"sha": BASE}}
            case ["contents", *steps]:
                return self._contents(repository, "/".join(steps), headers)
            case ["git", "blobs", sha] if sha in self.blobs:
                content = base64.encodebytes(self.blobs[sha]).decode()
                return 200, {}, {"content": content, "encoding": "base64"}
            case ["collaborators", login, "permission"]:
                return 200, {}, {"permission": self.permissions.get(login, "read")}
        return _NOT_FOUND

    def _of_pull(self, pull, number, part, url):
        match part:
            case [] if pull.shown:
                counts = {"changed_files": len(pull.files), "commits": len(pull.trees)}
                return 200, {}, {**pull.shown, **counts}
            case ["files"]:
                return self._page(url, pull.files[: pull.most_listed])
            case ["reviews"]:
                return self._page(url, [review for _, review in sorted(pull.reviews.items())])
            case ["commits"]:
                commits = [
                    {"sha": f"{number:020}{n:020}", "commit": {"message": "A"}, "parents": [{}]}
                    for n in range(len(pull.trees))
                ]
                return self._page(url, commits[:250])
        return _NOT_FOUND

    def _contents(self, repository, path, headers):
        for pull in repository.pulls.values():
            if path in pull.before:
                if len(pull.before[path]) > 2**20 and ".object" not in headers["Accept"]:
                    return 403, {}, {"errors": [{"code": "too_large"}]}
                return 200, {}, {"type": "file", "sha": _sha(pull.before[path])}
        return _NOT_FOUND

    def _page(self, url, listed):
        query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
        size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
        link = {"Link": f'<{self.url}{url.path}?per_page={size}&page={page + 1}>; rel="next"'}
        more = page * size < len(listed)
        return 200, link if more else {}, listed[(page - 1) * size : page * size]


def _diff(before, after, renames):
    """`renames` has the old path by the new."""
    entries = []
    for path in sorted((before.keys() | after.keys()) - set(renames.values())):
        old, new = before.get(renames.get(path, path)), after.get(path)
        if path in renames:
            entry = {"status": "renamed", "previous_filename": renames[path]}
        elif old == new:
            continue
        else:
            entry = {"status": "added" if old is None else "removed" if new is None else "modified"}
        sha = _sha(old if new is None else new)
        entries.append({**entry, "filename": path, "sha": sha, **_patch(old or b"", new or b"")})
    return entries


def _patch(old, new):
    """A binary or very large file has none, and counts no lines."""
    if old == new or b"\0" in old + new or len(old + new) > _LARGEST_PATCH:
        return {"additions": 0, "deletions": 0, "changes": 0}
    sides = (each.decode(errors="replace").splitlines() for each in (old, new))
    lines = list(difflib.unified_diff(*sides, lineterm=""))[2:]
    plus, minus = (sum(line[0] == sign for line in lines) for sign in "+-")
    return {
        "additions": plus,
        "deletions": minus,
        "changes": plus + minus,
        "patch": "\n".join(lines),
    }


def _bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def _sha(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        github = self.server.github
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") == f"Bearer {github.token}":
            status, headers, answer = github.answer(self.command, self.path, self.headers, body)
        else:
            status, headers, answer = 401, {}, {"message": "Bad credentials"}
        data = json.dumps(answer).encode()
        self.send_response_only(status)
        for name, value in {**github.headers, **headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = _serve
