"""Cases that are large or in trouble: an order with a sub-case for each line, and a long chain."""

from casehub import worker
from tests.definitions import case_with, sub_case, task, work

LINE = case_with(
    work("pick", input=".", evidence=".quantity"),
    task("pack", ".pick != null and .pack == null", title="Pack #{sku}", candidateGroups=["store"]),
    name="line",
    label="#{quantity} × #{sku}",
    done=".pack",
)
ORDER = case_with(
    sub_case("lines", "line", forEach=".lines", itemKey=".sku"),
    name="order",
    label="Order #{number}",
)
CHAIN = case_with(
    *(
        task(f"step{n}", f"(.step{n - 1} != null) and .step{n} == null", title=f"Step {n}")
        for n in range(1, 41)
    ),
    name="chain",
    done=".step40",
)
UNSERVED = case_with(work("translate"), name="unserved")
DEFINITIONS = [LINE, ORDER, CHAIN, UNSERVED]


@worker("pick", name="robot", attempts=1)
async def pick(line):
    if line["quantity"] < 1:
        raise ValueError(f"Shelf {line['sku']} is empty.")
    return {"picked": line["quantity"]}


def order(lines, *, faulty=(), number=7):
    """Lines are numbered from 1."""
    skus = [{"sku": f"sku-{n}", "quantity": 0 if n in faulty else 2} for n in range(1, lines + 1)]
    return {"number": number, "lines": skus}


def chain(done):
    return {f"step{n}": {"outcome": "APPROVED"} for n in range(done + 1)}
