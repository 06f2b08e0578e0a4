"""Fetch the Drools jars with Maven: python -m casehub.rules.fetch_drools"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from casehub.rules.engine import RuleError
from casehub.rules.jvm import DROOLS_VERSION, JARS_VARIABLE, has_drools, jars_folder

# Without slf4j-nop, the logging library that Drools uses complains at every start.
_PROJECT = f"""\
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>casehub</groupId><artifactId>drools-jars</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.drools</groupId><artifactId>drools-engine</artifactId>
      <version>{DROOLS_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-nop</artifactId><version>2.0.17</version>
    </dependency>
  </dependencies>
</project>
"""
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def _fetch(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise RuleError(f"{folder} holds other files. Set {JARS_VARIABLE} to a new folder.")
    maven = shutil.which("mvn")
    if maven is None:
        raise RuleError("Fetching Drools needs Maven. Install it, so that mvn is on the PATH.")
    print(f"Fetching Drools {DROOLS_VERSION} with Maven.", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as project:
        Path(project, "pom.xml").write_text(_PROJECT)
        options = ["--batch-mode", "--quiet", "--strict-checksums", "-DoutputDirectory=jars"]
        done = subprocess.run([maven, *options, _COPY], cwd=project, capture_output=True)
        if done.returncode:
            report = (done.stdout + done.stderr).decode(errors="replace").strip()
            raise RuleError(f"Maven could not fetch Drools:\n{report}")
        try:
            # The folder appears whole or not at all, even when two fetch at once.
            Path(project, "jars").rename(folder)
        except OSError:
            if not has_drools(folder):
                raise


def main() -> None:
    folder = jars_folder().resolve()
    argparse.ArgumentParser(
        prog="python -m casehub.rules.fetch_drools",
        description=f"Fetch Drools {DROOLS_VERSION} with Maven, unless it is there already, and "
        f"print its folder. Set {JARS_VARIABLE} to choose the folder.",
    ).parse_args()
    try:
        if not has_drools(folder):
            _fetch(folder)
    except (RuleError, OSError) as error:
        sys.exit(str(error))
    print(folder)


if __name__ == "__main__":
    main()
