"""Orders that wait for a person, fault, stall or fan out, as their input says."""

import asyncio

from casehub import Principal, worker
from tests.definitions import case_with, sub_case, task, work

FIELDS = {"amount": ".amount", "customer": ".customer", "tags": ".tags"}
ACME = Principal("ana", tenant="acme", roles={"admin"})

ORDER = case_with(
    task("review", ".asks and .review == null", title="Review"),
    work("charge", ".error != null and .charge == null", input="{error}"),
    work("ship", ".ships and .ship == null"),
    sub_case("lines", "order", forEach=".lines // []", itemKey="$item.id"),
    name="order",
    label="Order #{id} of #{customer}",
    fields=FIELDS,
    subjects=['if .customer then "customer:\\(.customer)" else null end'],
    done=".done",
)


def charger():
    """It fails with the input's `error` until it is `mended`."""

    @worker("charge", attempts=1)
    async def charge(input):
        if not charge.mended:
            raise ConnectionError(input["error"])
        return True

    charge.mended = False
    return charge


async def started(hub, *inputs, **options):
    """Their ids, once they have gone as far as they can. Each waits for a person by default."""
    cases = [await hub.start("order", {"asks": True, **each}, **options) for each in inputs]
    await asyncio.gather(*(case.settle() for case in cases))
    return [case.id for case in cases]


async def found(hub, *filter, **filters):
    """Oldest first."""
    return [case.id for case in reversed(await hub.summaries(*filter, limit=None, **filters))]
