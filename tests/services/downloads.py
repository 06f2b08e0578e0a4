"""Programs that the tests fetch once and keep, safely when two test runs start together."""

import fcntl
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".services"


class NotInstalled(Exception):
    """A program cannot be had on this machine. The message says how to get it."""


def cached(folder, fill):
    """`folder`, once `fill(folder)` has run to its end there, now or in an earlier run."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Conda writes the folder's path into its programs, so a moved checkout installs again.
    receipt = folder / "installed-at"
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not receipt.exists() or receipt.read_text() != str(folder):
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            receipt.write_text(str(folder))
    return folder


def from_conda_forge(folder, *packages):
    """The `bin` folder of an environment that holds `packages`."""

    def create(prefix):
        if not shutil.which("micromamba"):
            raise NotInstalled(f"micromamba is needed to install {' and '.join(packages)}")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run_installer("micromamba", "create", "--yes", "--prefix", prefix, *channel, *packages)

    return cached(folder, create) / "bin"


def from_debian(folder, package, *, libraries):
    """`folder`, with the files of a package, and of those of its libraries that the pattern names.

    Installing the package would also start a server for the whole machine.
    """

    def download(into):
        needs = subprocess.run(["apt-cache", "depends", package], capture_output=True, text=True)
        wanted = re.findall(rf": (lib(?:{libraries})\S*)", needs.stdout)
        run_installer("apt-get", "download", "-qq", package, *wanted, cwd=into)

    def unpack(folder):
        if not shutil.which("apt-get"):
            raise NotInstalled(f"install {package}, or use a system with apt-get")
        with tempfile.TemporaryDirectory() as downloads:
            try:
                download(downloads)
            except NotInstalled:
                run_installer("apt-get", "update", "-qq")
                download(downloads)
            for archive in Path(downloads).glob("*.deb"):
                run_installer("dpkg-deb", "--extract", archive, folder)

    return cached(folder, unpack)


def library_path(folder):
    """The environment in which a program finds the libraries under `folder`."""
    return {"LD_LIBRARY_PATH": ":".join({str(each.parent) for each in folder.rglob("lib*.so*")})}


def run_installer(*command, cwd=None):
    # A server may run as another user, who must be able to read what is installed.
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, umask=0o022)
    if done.returncode != 0:
        raise NotInstalled(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
