"""Git repositories that a test builds."""

import os
import subprocess
from datetime import UTC, datetime, timedelta


class Repo:
    def __init__(self, path):
        self.path = path
        self.db = path / ".git" / "casehub.db"
        self.now = datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)
        path.mkdir()
        self.git("init", "-q", "-b", "main")
        self.git("remote", "add", "origin", "git@git.example:acme/shop.git")

    def git(self, *arguments, by="founder"):
        self.now += timedelta(seconds=1)
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{role}_NAME"] = by
            env[f"GIT_{role}_EMAIL"] = f"1+{by}@users.noreply.github.com"
            env[f"GIT_{role}_DATE"] = self.now.isoformat()
        command = ["git", "-c", "gc.auto=0", *arguments]
        done = subprocess.run(command, cwd=self.path, env=env, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self, files, *, by="founder", message="Change"):
        """None deletes a file."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, by=by)
        return self.git("rev-parse", "HEAD")

    def propose(self, files, *, by="alice"):
        """Commit on a fresh branch from main, and stay there."""
        self.git("checkout", "-q", "-B", "proposal", "main")
        return self.commit(files, by=by)
