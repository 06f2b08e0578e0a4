import ctypes
import logging
import sys

import pytest

from casehub.errors import CasehubError, InvalidInput
from casehub.rules import ClipsEngine, RuleSet
from tests.rules import policy


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(text):
        (tmp_path / "rules.clp").write_text(text)
        rules = RuleSet(ClipsEngine(tmp_path / "rules.clp"), policy.BRIDGE)
        return rules.evaluate(policy.context(1))

    return evaluate


def test_what_a_rule_prints_is_logged_and_nothing_reaches_stdout(evaluate, caplog, capfd):
    caplog.set_level(logging.INFO)
    result = evaluate('(defrule drop ?p <- (Payment) => (println "Dropped.") (retract ?p))')
    ctypes.CDLL(None).fflush(None)
    assert (result["fired"], caplog.messages) == (["drop"], ["Dropped."])
    assert capfd.readouterr() == ("", "")


def test_rules_may_be_divided_into_modules(evaluate):
    result = evaluate("""
        (defrule begin => (focus CHECKS))
        (defmodule CHECKS (import MAIN ?ALL))
        (defrule CHECKS::flag (Payment) => (assert (Flag (reason "any"))))
    """)
    assert result["fired"] == ["begin", "flag"]
    assert result["conclusions"]["Flag"] == [{"reason": "any", "subject": None}]


def test_a_missing_rule_file_is_named():
    with pytest.raises(InvalidInput, match=r"absent\.clp: there is no such file"):
        ClipsEngine("absent.clp")


def test_a_missing_extra_says_what_to_install(monkeypatch, evaluate):
    monkeypatch.setitem(sys.modules, "clips", None)
    with pytest.raises(CasehubError, match=r"pip install .*\[clips\]"):
        evaluate("")


def test_a_rule_that_is_commented_out_or_in_another_module_repeats_no_name(evaluate):
    result = evaluate("""
        ; (defrule check => )
        (defrule check "was (defrule check ...)" =>)
        (defmodule LATER)
        (defrule check =>)
    """)
    assert result["fired"] == ["check"]
