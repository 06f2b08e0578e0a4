import pytest

from casehub.cli import main
from tests.examples.running import EXAMPLES


def test_every_example_passes_a_strict_check(capsys):
    files = sorted(map(str, EXAMPLES.glob("*/case.yaml")))
    with pytest.raises(SystemExit) as exit:
        main(["check", "--strict", *files])
    assert capsys.readouterr().out.splitlines() == [f"{file}: ok" for file in files]
    assert exit.value.code == 0
