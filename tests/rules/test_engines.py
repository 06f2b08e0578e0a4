"""What CLIPS and Drools both do."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, make_dataclass

import pytest

from casehub.rules import RuleError, RuleSet, WorkingMemoryBridge
from tests.rules import policy

CONTEXTS = [policy.context(seed) for seed in range(200)]


@dataclass
class Count:
    value: int


@dataclass
class Note:
    text: str


COUNTING = WorkingMemoryBridge({Count: ".count"}, conclusions=[Count, Note])
COUNT_DOWN = {
    "clp": "(defrule down ?c <- (Count (value ?n&~0)) => (modify ?c (value (- ?n 1))))",
    "drl": "rule down when $c : Count(value != 0) "
    "then modify($c) { setValue($c.getValue() - 1) } end",
}


def count(value):
    return {"working": {"count": {"value": value}}}


@pytest.fixture(scope="module")
def payments(language):
    return RuleSet(policy.engine(language), policy.BRIDGE)


def test_the_policy_gives_the_same_results_as_plain_python_on_200_contexts(payments):
    results = [payments.evaluate(context) for context in CONTEXTS]
    assert results == [policy.expected(context) for context in CONTEXTS]
    assert len({rule for result in results for rule in result["fired"]}) == 7


def test_evaluations_at_once_share_nothing(payments):
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(payments.evaluate, CONTEXTS))
    assert results == [policy.expected(context) for context in CONTEXTS]


def test_equal_facts_stay_apart(payments):
    context = policy.context(0)
    context["working"]["payment"]["lines"] = [{"product": "tea", "quantity": 99}] * 3
    flags = payments.evaluate(context)["conclusions"]["Flag"]
    assert flags.count({"reason": "bulk", "subject": "tea"}) == 3


def test_every_kind_of_value_comes_back_as_it_went_in(engine_of):
    @dataclass
    class Sample:
        text: str
        whole: int
        real: float
        truth: bool
        maybe_text: str | None
        maybe_whole: int | None
        maybe_real: float | None
        maybe_truth: bool | None
        texts: list[str]
        wholes: list[int]
        reals: list[float]
        truths: list[bool]

    awkward = ["", "nil", "TRUE", 'a") (assert (Note)) "', "\\", "a\bb\r\n", "?x $y", "é😀"]
    rows = [
        (text, 2**63 - 1, 0.1, True, text, -(2**63), 1e308, False, awkward, [1], [2.0], [True])
        for text in awkward
    ]
    rows.append(("empty", 0, -0.5, False, None, None, None, None, [], [], [], []))
    samples = [vars(Sample(*row)) for row in rows]
    bridge = WorkingMemoryBridge({Sample: ".samples"}, conclusions=[Sample])
    result = RuleSet(engine_of(clp="", drl=""), bridge).evaluate({"working": {"samples": samples}})
    # Compared as text, since Python holds True equal to 1 and 1 to 1.0.
    assert sorted(map(repr, result["conclusions"]["Sample"])) == sorted(map(repr, samples))


def test_a_field_that_a_rule_leaves_unset_has_its_default(engine_of):
    @dataclass
    class Advice:
        reason: str | None
        weight: int = 5
        tags: list[str] = field(default_factory=list)

    engine = engine_of(
        clp="(defrule advise => (assert (Advice)))",
        drl="rule advise when then insert(new Advice()); end",
    )
    result = RuleSet(engine, WorkingMemoryBridge({}, conclusions=[Advice])).evaluate({})
    assert result["conclusions"] == {"Advice": [{"reason": None, "weight": 5, "tags": []}]}


def test_rules_may_use_the_whole_limit_but_a_loop_stops_there(engine_of):
    rules = RuleSet(engine_of(**COUNT_DOWN), COUNTING, max_firings=50)
    with pytest.raises(RuleError, match=r'max_firings of 50\..*"down"'):
        rules.evaluate(count(-1))
    with pytest.raises(RuleError, match="max_firings"):
        rules.evaluate(count(51))
    assert rules.evaluate(count(50)) == {
        "conclusions": {"Count": [{"value": 0}], "Note": []},
        "fired": ["down"],
    }


def test_rules_change_their_facts_and_never_the_panels(engine_of):
    bridge = WorkingMemoryBridge({Count: ".semantic.count"}, conclusions=[Count])
    panels = {"working": {}, "semantic": {"count": {"value": 3}}}
    assert RuleSet(engine_of(**COUNT_DOWN), bridge).evaluate(panels)["fired"] == ["down"]
    assert panels == {"working": {}, "semantic": {"count": {"value": 3}}}


def test_a_rule_that_fails_is_named_and_the_next_evaluation_is_sound(engine_of):
    engine = engine_of(
        clp="(defrule share (Count (value ?n)) => (assert (Note (text (str-cat (div 6 ?n))))))",
        drl='rule share when Count($n : value) then insert(new Note("" + 6 / $n)); end',
    )
    rules = RuleSet(engine, COUNTING)
    with pytest.raises(RuleError, match=r"A rule failed: (?=.*share)(?=.*by zero)"):
        rules.evaluate(count(0))
    assert rules.evaluate(count(2))["conclusions"]["Note"] == [{"text": "3"}]


def test_a_condition_that_fails_is_an_error_and_not_a_miss(engine_of):
    engine = engine_of(
        clp="(defrule share (Count (value ?n&:(> (div 6 ?n) 1))) =>)",
        drl="rule share when Count(6 / value > 1) then end",
    )
    with pytest.raises(RuleError, match=r"A rule failed: (?=.*share)(?=.*by zero)"):
        RuleSet(engine, COUNTING).evaluate(count(0))


def test_a_conclusion_that_does_not_fit_its_type_is_an_error(engine_of):
    engine = engine_of(
        clp="(defrule note => (bind ?nothing nil) (assert (Note (text ?nothing))))",
        drl="rule note when then insert(new Note()); end",
    )
    with pytest.raises(RuleError, match=r"concluded that Note\.text is null"):
        RuleSet(engine, COUNTING).evaluate({"working": {}})


@pytest.mark.parametrize(
    ("clp", "drl", "cause"),
    [
        ("(defrule b (Count (value 1) =>)", "rule b when Count(value == 1 then end", ""),
        ("(defrule b (Count (vlaue 1)) =>)", "rule b when Count(vlaue == 1) then end", "vlaue"),
        ("(defrule b (Count) => (nope))", "rule b when Count() then nope(); end", "nope"),
        ("(defrule a (Note) =>)", "rule a when Note() then end", r"\ba\b"),
    ],
    ids=["syntax", "unknown field", "unknown function", "name used twice"],
)
def test_a_mistake_in_a_rule_names_file_and_line(engine_of, language, tmp_path, clp, drl, cause):
    engine = engine_of(
        clp=f"(defrule a (Count) =>)\n\n{clp}\n(defrule c (Count) =>)\n",
        drl=f"rule a when Count() then end\n\n{drl}\nrule c when Count() then end\n",
    )
    place = re.escape(f"{tmp_path / 'règles v1'}.{language}:4: ")
    with pytest.raises(RuleError, match=f"^{place}.*{cause}"):
        RuleSet(engine, COUNTING)


@pytest.mark.parametrize("name", ["end", "default"])
def test_a_field_name_that_drl_reserves_is_refused_by_name(name):
    period = make_dataclass("Period", [(name, int)])
    with pytest.raises(RuleError, match=rf"Period\.{name} needs another name"):
        RuleSet(policy.engine("drl"), WorkingMemoryBridge({}, conclusions=[period]))


def test_files_saved_on_windows_work_together_and_are_read_once(language, tmp_path):
    note = {
        "clp": '(defrule note (Count (value 0))\r\n=> (assert (Note (text "zéro"))))',
        "drl": 'rule note when Count(value == 0)\r\nthen insert(new Note("zéro")); end',
    }
    heading = {"clp": "", "drl": "package a;\r\nimport casehub.facts.*;\r\n"}[language]
    first, second = tmp_path / "first", tmp_path / "second"
    first.write_bytes((heading + COUNT_DOWN[language]).encode("utf-8-sig"))
    second.write_bytes((heading + note[language]).encode("utf-16"))
    engine = policy.ENGINES[language](first, second)
    second.unlink()
    assert RuleSet(engine, COUNTING).evaluate(count(2))["conclusions"]["Note"] == [{"text": "zéro"}]
