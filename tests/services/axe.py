"""axe-core, the checker of accessibility, from its makers' package."""

import shutil
import tarfile
from functools import cache

from tests.services.availability import unavailable
from tests.services.downloads import CACHE, NotInstalled, cached, run_installer

VERSION = "4.14.1"


@cache
def axe_script():
    try:
        folder = cached(CACHE / f"axe-core-{VERSION}", _download)
    except NotInstalled as error:
        unavailable(f"No axe-core: {error}.")
    with tarfile.open(folder / f"axe-core-{VERSION}.tgz") as package:
        return package.extractfile("package/axe.min.js").read().decode()


def _download(folder):
    if not shutil.which("npm"):
        raise NotInstalled("npm is needed to fetch it")
    folder.mkdir()
    run_installer("npm", "pack", "--no-update-notifier", f"axe-core@{VERSION}", cwd=folder)
