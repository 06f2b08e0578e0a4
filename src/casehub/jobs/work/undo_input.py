"""What the worker of an undo is given."""

from casehub.case.model.state import Deed
from casehub.commit.cache import OpenCase
from casehub.commit.loader import Loader
from casehub.errors import CasehubError
from casehub.storage.tables.definitions import Definitions
from casehub.values import Json


async def undo_input(loader: Loader, definitions: Definitions, case: OpenCase, deed: Deed) -> Json:
    """The work's input is not logged, and is derived again from the context at its firing."""
    stored = await loader.read(case.tenant, case.id)
    binding = (await definitions.get(deed.definition)).bindings[deed.binding]
    with loader.past(stored) as (log, read):
        firing = (await log.contexts(stored, [deed.item]))[deed.item]
    try:
        given = read.input(binding, deed.key, firing.before)
    except CasehubError:
        given = None  # It read something recalled, which has since been erased.
    return {"input": given, "result": deed.result, "reason": deed.reason}
