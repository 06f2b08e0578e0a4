import io

import pytest

from casehub.definition.datafile import parse_json, read_inputs
from casehub.errors import InvalidInput
from casehub.limits import DEFAULT_LIMITS, Limits


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(name, text, encoding="utf-8", limits=DEFAULT_LIMITS):
        data = text.encode(encoding)
        if name == "-":
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data), "ascii"))
        else:
            (tmp_path / name).write_bytes(data)
        return read_inputs(name, limits)

    monkeypatch.chdir(tmp_path)
    return read


@pytest.fixture
def refusal(read):
    def refusal(*arguments, **options):
        with pytest.raises(InvalidInput) as error:
            read(*arguments, **options)
        return str(error.value)

    return refusal


@pytest.mark.parametrize("name", ["in.json", "in.yaml", "in.txt", "-"])
def test_a_file_holds_one_value(read, name):
    assert read(name, f'\n{{\n  "n": {2**64 + 1}\n}}\n') == [(2, {"n": 2**64 + 1})]


@pytest.mark.parametrize("name", ["in.YML", "-"])
def test_yaml_is_read_as_1_2(read, name):
    assert read(name, "country: NO\nday: 2024-01-31") == [
        (1, {"country": "NO", "day": "2024-01-31"})
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["in.jsonl", "in.ndjson", "-"])
def test_json_lines_keep_their_numbers(read, name, encoding):
    text = '{"a": "é\u2028"}\r\n\r\n  \r\n{"a": 2}'

    assert read(name, text, encoding) == [(1, {"a": "é\u2028"}), (4, {"a": 2})]


def test_files_that_were_joined_may_each_have_a_mark(read):
    assert read("in.jsonl", "\ufeff{}\n\ufeff{}\n") == [(1, {}), (2, {})]


def test_every_bad_line_is_reported_by_number(refusal):
    lines = ["{}", '{"a": NaN}', '{"a": 1, "a": 2}', "{'a': 1}", '{"a": ', '["\\ud800"]', "1e999"]

    assert refusal("in.jsonl", "\n".join(lines)).split("\n") == [
        "in.jsonl:2: the input at .a is NaN, which is not JSON.",
        'in.jsonl:3: the input has a duplicate key "a".',
        "in.jsonl:4: this is not JSON: expecting property name enclosed in double quotes, "
        "near `'a': 1}` at column 2.",
        "in.jsonl:5: this is not JSON: it ends too soon at column 7.",
        "in.jsonl:6: the input at .[0] holds a lone surrogate, which is not Unicode text.",
        "in.jsonl:7: the input is infinite, which is not JSON.",
    ]


@pytest.mark.parametrize(
    ("name", "text", "place", "cause"),
    [
        ("in.json", '\n{\n"a": oops}', "in.json:3:", "near `oops}`"),
        ("in.json", "{}\n{}", "in.json:2:", "suffix .jsonl"),
        ("in.json", '{"a": 1,\n}', "in.json:2:", "comma"),
        ("in.json", "// note\n{}", "in.json:1:", "comments are not allowed"),
        ("in.json", "```json\n{}\n```", "in.json:1:", "Markdown fence"),
        ("in.jsonl", "[\n{},\n{}\n]", "in.jsonl:1:", "runs over several lines"),
        ("in.yaml", "```yaml\na: 1\n```", "in.yaml:1:", "Markdown fence"),
        ("in.yaml", "a:\xa01\nb: 2", "in.yaml:2:", "Line 1 holds a no-break space"),
        ("in.json", " \n", "in.json:1:", "empty"),
        ("in.yaml", "a: 1\na: 2", "in.yaml:2:", "duplicate key"),
        ("in.yaml", "a: 1\nb: .nan", "in.yaml:2:", "not a finite number"),
        ("-", "{}\n{\n{}", "<stdin>:2:", "ends too soon"),
        pytest.param("in.json", "9" * 5000, "in.json:1:", "4,000 digits", id="long integer"),
        pytest.param("in.json", "[" * 10**6, "in.json:1:", "nesting of 100", id="very deep"),
        pytest.param("in.json", "[" * 101 + "]" * 101, "in.json:1:", "nesting of 100", id="deep"),
    ],
)
def test_bad_input_names_the_place_and_the_cause(refusal, name, text, place, cause):
    message = refusal(name, text)

    assert message.startswith(place)
    assert cause in message


def test_the_size_limit_is_on_each_value(read, refusal):
    limits = Limits(value_bytes=10)

    assert len(read("in.jsonl", "[1]\n" * 9, limits=limits)) == 9
    for name in ("in.jsonl", "in.json", "in.yaml", "-"):
        assert "limit value_bytes of 10" in refusal(name, "[1, 2, 3, 4, 5, 6]", limits=limits)


def test_an_argument_is_exact_json():
    assert parse_json(f"[{2**70}, true]", "--data", DEFAULT_LIMITS) == [2**70, True]


def test_an_argument_that_lost_its_quotes_is_told_so():
    with pytest.raises(InvalidInput, match=r"--data is not JSON: .*`yes`.*needs double quotes"):
        parse_json("yes", "--data", DEFAULT_LIMITS)
