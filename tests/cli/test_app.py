from typer.testing import CliRunner

from casehub.cli.app import build_app


def test_the_help_lists_each_verb_as_its_own_module_describes_it():
    listed, loaded = (CliRunner().invoke(app, "--help") for app in (build_app([]), build_app()))
    assert "Run a case, or one for each line" in listed.output
    assert listed.output == loaded.output
