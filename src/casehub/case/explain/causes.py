"""A fault's cause: its text without what differs from case to case, so that faults form groups."""

import re

_LONGEST = 300
_PARTICULARS = re.compile(
    r'(?<=") for ".*?"(?= failed: | is marked once)|, attempt \d+| It read .*'
)
_VALUES = re.compile(
    r"""
    (?P<kept>
        \b (?: binding | worker | capability | goal | milestone ) \ "[^"]*"
        | `[^`]*`
        | ^ \S+ : \d+ :
        | \b (?: HTTP | status | code | errno ) :? \ \d{1,3} \b
    )
    | "[^"]*"
    | \w (?: [\w.+/@-]* \w )?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_VARIES = re.compile(r'^"|[\d@]')


def cause_of(fault: str) -> str:
    """`Binding "pay" for "p7" failed: no card 4711` gives `Binding "pay" failed: no card …`."""
    line = " ".join(fault[: 10 * _LONGEST].replace("\0", " ").split())
    return _VALUES.sub(_masked, _PARTICULARS.sub("", line))[:_LONGEST].rstrip()


def _masked(found: re.Match[str]) -> str:
    return "…" if not found["kept"] and _VARIES.search(found[0]) else found[0]
