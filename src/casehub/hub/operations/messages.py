"""Stores a message that a caller sends to a waiting worker."""

from datetime import timedelta

from casehub.case.model.instants import later
from casehub.hub.services import Services
from casehub.identity import Principal
from casehub.jobs.conversion import plain_model
from casehub.storage.tables.messages import Message, reference_digest
from casehub.values import admit, check_text, digest


async def send_message(
    services: Services, sender: Principal, reference: str, value: object, key: str | None
) -> str | None:
    """Gives the id of the case that was first in line for the reference."""
    hashed = reference_digest(sender.tenant, check_text(reference, "A reference"))
    message = Message(sender.id, admit(plain_model(value), "The message", services.limits)[0])
    used = None if key is None else digest(check_text(key, "A key"))
    now = services.now()
    expires = later(now, timedelta(days=min(services.limits.message_days, 10**6)))
    first_in_line = await services.storage.messages.first_in_line(hashed)
    await services.storage.messages.send(hashed, message, used, now, expires)
    return first_in_line
