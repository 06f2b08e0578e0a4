"""`run --input` with CSV, and with a list."""

import json
from pathlib import Path

import pytest

from tests.definitions import source_with, task

ORDERS = [
    {"id": "007", "order": {"total": 1200.5, "due": "2026-01-31"}, "note": 'Zoë; "a",\nb'},
    {"id": "12", "order": {"total": 1250, "due": "2026-03-04"}},
]
HEADER = "id,order.total,order.due,note"
NOTE = '"Zoë; ""a"",\nb"'
PLAIN = f"{HEADER}\n007,1200.5,2026-01-31,{NOTE}\n12,1250,2026-03-04,\n"
GERMAN = f"{HEADER.replace(',', ';')}\n007;1.200,50;31.01.2026;{NOTE}\n12;1.250;04.03.2026;\n"
AMERICAN = f'{HEADER}\n="007","1,200.50",1/31/2026,{NOTE}\n12,"1,250",3/4/2026,\n'
TABS = HEADER.replace(",", "\t") + f"\n007\t1200,5\t31-Jan-2026\t{NOTE}\n12\t1250\t2026-03-04\t\n"
TYPED = {
    "properties": {
        "zip": {"type": "string"},
        "count": {"type": "integer", "minimum": 1},
        "rush": {"type": "boolean"},
        "day": {"type": "string", "format": "date"},
        "tags": {"type": "array"},
        "line": {"$ref": "#/$defs/line"},
    },
    "$defs": {"line": {"properties": {"price": {"anyOf": [{"type": "number"}, {"type": "null"}]}}}},
}


@pytest.fixture
def run(casehub):
    def run(data, options="", *, name="in.csv", schema=None, **keys):
        keys |= {"input": schema} if schema else {}
        Path("case.json").write_text(source_with(task("ask", outputMapping="{ask: .}"), **keys))
        Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return casehub(f"run case.json --db :memory: --json --input {name} {options}")

    return run


def inputs(ran):
    assert ran.status == 3, ran.err
    return [view["working"] for view in ran.values]


@pytest.mark.parametrize(
    ("data", "options", "name"),
    [
        (PLAIN.replace("\n", "\r\n").encode("utf-8-sig"), "", "in.csv"),
        (GERMAN.encode("cp1252"), "--encoding cp1252", "in.CSV"),
        (f"sep=;\n\n{GERMAN};;;\n", "", "in.csv"),
        (AMERICAN.replace("note\n", "note,,\n"), "", "in.csv"),
        (TABS.encode("utf-16"), "", "in.txt"),
        (PLAIN.replace("\n12,", f"\n\ufeff{HEADER}\n 12 , "), "", "in.csv"),
        (json.dumps(ORDERS, indent=2), "", "in.json"),
        ("\n".join(map(json.dumps, ORDERS)), "", "in.csv"),
    ],
    ids=["Excel", "German", "sep", "American", "Unicode text", "joined", "list", "JSON Lines"],
)
def test_the_same_orders_however_they_are_saved(run, data, options, name):
    assert inputs(run(data, options, name=name)) == ORDERS


@pytest.mark.parametrize("name", ["in.csv", "in.txt"])
def test_yaml_under_another_suffix_means_what_it_did(run, name):
    assert inputs(run("# a,b\nto: x,y\nfrom: 1,2\n", name=name)) == [{"to": "x,y", "from": "1,2"}]


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        ("TRUE false", "", [True, False]),
        ("WAHR FALSCH", "", [True, False]),
        ("yes no faux", "", ["yes", "no", "faux"]),
        ("0.125 -3 1.5E+03", "", [0.125, -3, 1500]),
        ("12e3 5", "", ["12e3", "5"]),
        ("4111111111111111 +4930123", "", ["4111111111111111", "+4930123"]),
        ("01.10 -007 2", "", ["01.10", "-007", "2"]),
        ('="10115" ="80331"', "", ["10115", "80331"]),
        ("A1 B2 3", "", ["A1", "B2", "3"]),
        ("1.250 2", "--decimal point", [1.25, 2]),
        ("1.250 2", "--decimal comma", [1250, 2]),
        ("3/4/2026", "--date-first month", ["2026-03-04"]),
        ("1.250 #N/A", "--text a", ["1.250", "#N/A"]),
    ],
)
def test_without_a_schema_a_column_shows_its_type(run, cells, options, values):
    ran = run("a;b\n" + "".join(f"{cell};x\n" for cell in cells.split()), options)
    assert [each["a"] for each in inputs(ran)] == values


def test_a_schema_gives_the_types(run):
    data = 'zip;count;rush;day;tags;line.price\n10115;1.250;WAHR;1/31/2026 12:00 AM;"[""a""]";09\n'
    assert inputs(run(data, "--decimal comma", schema=TYPED)) == [
        {
            "zip": "10115",
            "count": 1250,
            "rush": True,
            "day": "2026-01-31",
            "tags": ["a"],
            "line": {"price": 9},
        }
    ]


@pytest.mark.parametrize(
    ("data", "schema", "message"),
    [
        ('a,b\n"x\ny",2\nz,1.250\n', None, 'row 3, column B ("b"): "1.250" may be 1.250 or 1250'),
        ("a;b\nx;1.5\nx;2,5\nx;1,250\n", None, 'row 4, column B ("b"): "1,250" may be'),
        ("a,b\nx,3/4/2026\n", None, "may be 2026-04-03 or 2026-03-04. Give --date-first"),
        ("a,b\nx,31/1/26\n", None, "with its whole year"),
        ("a,b\nx,1\ny,n/a\n", None, 'row 3, column B ("b"): "n/a" is not a plain number'),
        ("a,b\nx,TRUE\ny,FALSE\nz,n/a\n", None, 'row 4, column B ("b"): "n/a" is neither true'),
        ("a,b\nx,$5\ny,12%\n", None, 'give --text "b"'),
        ("a,b\n#REF!,1\n", None, 'row 2, column A ("a"): "#REF!" is a spreadsheet\'s error'),
        ("Orders\na;b\nx;1\n", None, 'row 2, column B: "b" is in a column with no name'),
        ("a,b\nx,1,5\n", None, "row 2, column C"),
        ("a,b\nx\n", None, 'row 2, column B ("b"): the row ends before'),
        ('a,b\nx,1\ny,"2\n', None, "row 3: a quotation mark is not closed"),
        ("a,b\nx,1\nTotal,1\n", None, "row 3: this is a row of totals"),
        ("x,1\ny,2\n", None, "this is a value, not a name"),
        ("a,a\nx,y\n", None, "column A has the same name"),
        ("a.b,a-b,a\nx,y,z\n", None, 'column C ("a"): it cannot hold a value, since "a.b"'),
        ("a,a.b\nx,y\n", None, '"a.b" makes it an object'),
        ("a,b;c\nx,y;z\n", None, "sep="),
        ("a,b\n", None, "no rows"),
        ("", None, "no rows"),
        ("a,b\nZoë,1\n".encode("cp1252"), None, "--encoding"),
        ("zip,count\n1,2.5\n", TYPED, 'row 2, column B ("count"): "2.5" is not a whole number'),
        (
            "zip,count\n1,1\n1,0\n",
            TYPED,
            'row 3: The input does not fit the schema of "case": count',
        ),
        ("zip,count\n4.11111E+15,1\n", TYPED, "has lost digits"),
        ("card,b\n4.11111E+15,1\n", None, "has lost digits"),
        ("card,b\n007,1\n4.11111E+15,1\n", None, "has lost digits"),
        ("zip,day\n1,46053\n", TYPED, '"46053" is not a date'),
        ("Zip,count\n1,1\n", TYPED, 'spells this "zip"'),
    ],
)
def test_what_is_bad_or_ambiguous_is_named_before_any_case_starts(run, data, schema, message):
    ran = run(data, schema=schema)
    assert (ran.status, ran.out) == (2, "")
    assert "in.csv:" in ran.err
    assert message in ran.err


@pytest.mark.parametrize(
    ("header", "keys", "message"),
    [
        ("ask.outcome", {"strict": True}, "row 3: The input cannot hold ask"),
        ("paid", {"signals": [{"path": "paid", "schema": {"type": "number"}}]}, "row 3: "),
    ],
)
def test_a_row_that_its_case_would_refuse_is_named_before_any_starts(run, header, keys, message):
    ran = run(f"id,{header}\na,\nb,OK\n", schema={"type": "object"}, **keys)
    assert (ran.status, ran.out, message in ran.err) == (2, "", True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("in.csv", "--encoding klingon", "there is no encoding 'klingon'"),
        ("in.csv", "--text nute", 'Did you mean "note"?'),
        ("in.csv", "--decimal comma", '"1200.5" cannot be read in the way that you chose'),
        ("in.json", "--decimal comma", "are for CSV"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(run, name, options, message):
    ran = run(PLAIN, options, name=name)
    assert (ran.status, message in ran.err) == (2, True)
