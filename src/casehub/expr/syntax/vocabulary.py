"""The allow-list: which functions, variables and formats an expression may name.

A builtin that jq can express is a definition here, and is expanded where it is called. The passes
that follow the root and the reads then need to know the few natives only.
"""

import difflib
from collections.abc import Iterator, Sequence
from functools import cache

from casehub.expr.builtins.natives import NATIVES
from casehub.expr.errors import ExpressionSyntaxError
from casehub.expr.syntax.parser import Syntax
from casehub.expr.syntax.tree import Node, bind, children, pattern_variables, rebuild

# Each parameter without `$` stands once in its body, so expansion cannot blow up.
_DEFINITIONS = {
    "values": 'select(type != "null")',
    "nulls": 'select(type == "null")',
    "booleans": 'select(type == "boolean")',
    "numbers": 'select(type == "number")',
    "strings": 'select(type == "string")',
    "arrays": 'select(type == "array")',
    "objects": 'select(type == "object")',
    "iterables": 'select(type == "array" or type == "object")',
    "scalars": 'select(type != "array" and type != "object")',
    "error(message)": "message | error",
    "any": "_some(.[])",
    "any(f)": "_some(.[] | f)",
    "any(stream; f)": "_some(stream | f)",
    "all": "all(.[]; .)",
    "all(f)": "all(.[]; f)",
    "all(stream; f)": "_some(stream | f | not) | not",
    "isempty(stream)": "_some(stream | true) | not",
    "IN(stream)": "_some(stream == .)",
    "IN(source; stream)": "_some(source == stream)",
    "in(container)": ". as $key | container | has($key)",
    "inside(whole)": ". as $part | whole | contains($part)",
    "first": ".[0]",
    "last": ".[-1]",
    "nth($n)": ".[$n]",
    "first(stream)": "label $found | stream | ., break $found",
    "nth($n; stream)": """
        if $n < 0 then error("nth doesn't support negative indices")
        else first(skip($n; stream)) end""",
    "limit($n; stream)": """
        if $n > 0 then label $full
            | foreach stream as $one ($n; . - 1; $one, (select(. <= 0) | break $full))
        elif $n == 0 then empty
        else error("limit doesn't support negative count") end""",
    "skip($n; stream)": """
        if $n < 0 then error("skip doesn't support negative count")
        else foreach stream as $one ($n; . - 1; select(. < 0) | $one) end""",
    "add(stream)": "[stream] | add",
    "flatten($depth)": """
        if $depth < 0 then error("flatten depth must not be negative") else _flatten($depth) end""",
    "finites": "numbers | select(isinfinite | not)",
    "min": "min_by(.)",
    "max": "max_by(.)",
    "abs": "if [.] < [0] then -. end",
    "index($part)": "indices($part)[0]",
    "rindex($part)": "indices($part)[-1:][0]",
    "transpose": "(map(length) | max // 0) as $width | [_upto($width) as $i | map(.[$i])]",
    "to_entries": "[keys_unsorted[] as $key | {$key, value: .[$key]}]",
    "from_entries": """
        map({(.key // .Key // .name // .Name): (if has("value") then .value else .Value end)})
        | add // {}""",
    "with_entries(f)": "to_entries | map(f) | from_entries",
    "map_values(f)": ".[] |= f",
    "INDEX(key)": "INDEX(.[]; key)",
    "INDEX(rows; key)": "[rows as $row | {($row | key | tostring): $row}] | add // {}",
    "paths": "path(..) | select(length > 0)",
    "paths(f)": "path(.. | select(f)) | select(length > 0)",
    "del(places)": "delpaths([path(places)])",
    "pick(places)": """
        . as $whole | reduce path(places) as $at (null; setpath($at; $whole | getpath($at)))""",
    "trimstr($end)": "ltrimstr($end) | rtrimstr($end)",
    "test($regex)": "_with_flags($regex) as [$text, $flags] | test($text; $flags)",
    "match($regex)": "_with_flags($regex) as [$text, $flags] | match($text; $flags)",
    "match(regex; flags)": "_matches(regex; flags)[]",
    "capture(regex)": "match(regex) | _named",
    "capture(regex; flags)": "match(regex; flags) | _named",
    "_with_flags(regex)": 'regex | if type != "array" then [.] end',
    "_named": "[.captures[] | select(.name) | {(.name): .string}] | add // {}",
    "scan(regex)": "scan(regex; null)",
    "scan($regex; $flags)": """
        match($regex; "g" + $flags) | if .captures == [] then .string else [.captures[].string] end
        """,
    "split($regex; $flags)": "_split($regex; $flags)",
    "splits(regex)": "split(regex; null)[]",
    "splits(regex; flags)": "split(regex; flags)[]",
    "sub(regex; text)": 'sub(regex; text; "")',
    "sub($regex; text; $flags)": "_substitute($regex; text; $flags)",
    "gsub(regex; text)": 'sub(regex; text; "g")',
    "gsub(regex; text; flags)": 'sub(regex; text; flags + "g")',
    "todate": 'strftime("%Y-%m-%dT%H:%M:%SZ")',
    "todateiso8601": "todate",
    "fromdateiso8601": "fromdate",
}

FORMATS = ("text", "json", "html", "uri", "csv", "tsv", "sh", "base64", "base64d")

_REFUSED = {
    name: reason
    for reason, names in {
        "it may never end": "repeat while until range recurse combinations",
        "it reads the clock or the time zone": "now localtime strflocaltime",
        "it reads something other than its input": """
            env input inputs input_filename input_line_number builtins modulemeta
            get_search_list get_jq_origin get_prog_origin""",
        "it acts on the process": "halt halt_error debug stderr",
    }.items()
    for name in names.split()
}


def _signature(head: str) -> tuple[str, list[str]]:
    name, _, parameters = head.rstrip(")").partition("(")
    return name, parameters.split("; ") if parameters else []


_HEADS = {(_signature(head)[0], len(_signature(head)[1])): head for head in _DEFINITIONS}

ALLOWED = frozenset(key for key in (*NATIVES, *_HEADS) if not key[0].startswith("_"))
"""Each builtin's name and number of arguments."""


def check_names(node: Node, variables: frozenset[str]) -> None:
    """Refuse whatever the tree names that is not allowed, or not bound where it stands."""
    match node:
        case ("call", name, arguments) if (name, len(arguments)) not in ALLOWED:
            raise ExpressionSyntaxError(_why_not(name, len(arguments)))
        case ("var", name) if name not in variables:
            known = ", ".join(f"${each}" for each in sorted(variables) if each.isidentifier())
            hint = f"; there is {known}" if known else ""
            raise ExpressionSyntaxError(f"unknown variable `${name:.60}`{hint}")
        case ("break", name) if f"label {name}" not in variables:
            raise ExpressionSyntaxError(f"`break ${name:.60}` stands in no `label` of that name")
        case ("format", name) if name not in FORMATS:
            raise ExpressionSyntaxError(f"unknown format `@{name:.60}`")
        case ("loc",):
            raise ExpressionSyntaxError("unknown variable `$__loc__`")
    for child, bound in _scopes(node):
        check_names(child, variables | bound if bound else variables)


def _scopes(node: Node) -> Iterator[tuple[Node, set[str]]]:
    """Each child, with the names that the node binds for it."""
    inner: Sequence[Node | None] = ()
    outer: Sequence[Node]
    bound: set[str] = set()
    match node:
        case ("as", source, patterns, body):
            outer, inner, bound = [source, *patterns], [body], pattern_variables(patterns)
        case ("reduce" | "foreach", source, patterns, start, *inner):
            outer, bound = [source, *patterns, start], pattern_variables(patterns)
        case ("label", name, body):
            outer, inner, bound = [], [body], {f"label {name}"}
        case _:
            outer = children(node)
    yield from ((child, set()) for child in outer)
    yield from ((child, bound) for child in inner if child is not None)


def _why_not(name: str, arity: int) -> str:
    if name in _REFUSED:
        called = "recurse(f)" if name == "recurse" else name
        return f"`{called}` is not allowed, since {_REFUSED[name]}"
    if arities := sorted(str(count) for known, count in ALLOWED if known == name):
        noun = "argument" if arities == ["1"] else "arguments"
        return f"`{name}` takes {' or '.join(arities)} {noun}, not {arity} (`;` parts them)"
    name = name[:60]
    if close := difflib.get_close_matches(name, {known for known, _ in ALLOWED}, 1, 0.8):
        return f"unknown function `{name}`. Did you mean `{close[0]}`?"
    hint = "" if arity else f'. A key is written `.{name}`, and text `"{name}"`'
    return f"unknown function `{name}`{hint}"


def expand(node: Node, given: dict[str, Node] | None = None) -> Node:
    """The tree with natives as its only calls. `given` fills a definition's parameters."""
    if given and node[0] == "call" and node[1] in given:
        return given[node[1]]
    node = rebuild(node, lambda child: expand(child, given))
    if node[0] != "call" or (node[1], len(node[2])) not in _HEADS:
        return node
    parameters, body = _definition(_HEADS[node[1], len(node[2])])
    arguments = dict(zip(parameters, node[2], strict=True))
    body = expand(body, arguments)
    for name, argument in reversed(arguments.items()):
        if name[0] == "$":
            body = bind(name[1:], argument, body)
    return body


@cache
def _definition(head: str) -> tuple[list[str], Node]:
    """Its parameters and its body, with variables renamed so that they hide no caller's."""

    def privately(node: Node) -> Node:
        if node[0] in ("var", "pvar", "label", "break"):
            node = (node[0], f"{head} {node[1]}", *node[2:])
        return rebuild(node, privately)

    parameters = [f"${head} {name[1:]}" if name[0] == "$" else name for name in _signature(head)[1]]
    return parameters, privately(Syntax(_DEFINITIONS[head]).tree)
