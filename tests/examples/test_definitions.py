import pytest

from casehub import load_definition
from casehub.cli import main
from tests.examples.running import EXAMPLES


def test_every_example_is_strict_and_so_is_what_init_writes(tmp_path):
    with pytest.raises(SystemExit):
        main(["init", str(tmp_path)])
    files = [*EXAMPLES.glob("*/case.yaml"), tmp_path / "case.yaml"]
    assert [file for file in files if not load_definition(file).strict] == []


def test_every_example_passes_a_strict_check(capsys):
    files = sorted(map(str, EXAMPLES.glob("*/case.yaml")))
    with pytest.raises(SystemExit) as exit:
        main(["check", "--strict", *files])
    assert capsys.readouterr().out.splitlines() == [f"{file}: ok" for file in files]
    assert exit.value.code == 0
