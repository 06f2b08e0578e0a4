from casehub.definition import load_definition, mermaid
from tests.definition.writing import FILES, define


def test_the_picture_shows_who_feeds_whom():
    lines = mermaid(load_definition(FILES / "fraud_check.yaml")).splitlines()

    assert [line.strip() for line in lines] == [
        "flowchart LR",
        'b0["score"]',
        'input[("input")]',
        'b1[/"analyst<br>task"/]',
        'g0(["cleared<br>goal"])',
        'g1(["blocked<br>goal"])',
        'completed(("COMPLETED"))',
        'failed(("FAILED"))',
        'input -->|"payment"| b0',
        'input -->|"payment"| b1',
        'b0 -->|"risk"| b1',
        'b1 -->|"review"| g0',
        'b0 -->|"risk"| g0',
        'b1 -->|"review"| g1',
        "g0 --> completed",
        "g1 --> failed",
    ]


def test_a_declared_signal_is_a_source():
    picture = mermaid(define("signals: [bank.ok]\ncompletion: {doneWhen: .bank.ok}"))

    assert 's0>"bank.ok<br>signal"]' in picture
    assert 's0 -->|"bank"| completed' in picture


def test_names_and_keys_stay_text():
    picture = mermaid(define(r"""bindings: [{name: '"]<b>é', when: '.["|\n"]', humanTask: {}}]"""))

    assert 'b0[/"#34;#93;#60;b#62;é<br>task"/]' in picture
    assert 'input -->|"#124;#92;n"| b0' in picture
