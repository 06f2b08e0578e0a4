"""Makes the command by which a caller says how a closed case really turned out."""

from casehub.case.model import commands
from casehub.case.model.facts import CaseRevised
from casehub.errors import InvalidInput
from casehub.hub.services import Services
from casehub.storage.tables.log import Stored
from casehub.values import admit


async def revision_of(
    services: Services, stored: Stored, actor: str, *, success: bool, solution: object, note: str
) -> commands.Revise:
    if type(success) is not bool or not isinstance(note, str):
        raise InvalidInput("A revision takes success=True or False, and text as its note.")
    solution, _ = admit(solution, "The solution", services.limits)
    note, _ = admit(note, "The note", services.limits)
    completions = await services.history.completions(stored)
    command = commands.Revise(CaseRevised(actor, success, solution, note, completions))
    if not stored.state.ended:
        # It may end before the command's turn, with results that were not counted.
        await services.committer.rehearse(stored, command)
    return command
