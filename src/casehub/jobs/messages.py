"""Hands a message to the wait that it has been paired with, or lets an overdue wait time out."""

from casehub.case.model import commands
from casehub.case.model.jobs import Job
from casehub.commit.committer import Committer
from casehub.storage.tables.messages import Messages


async def hand_over(messages: Messages, committer: Committer, job: Job) -> None:
    wait, item = job.number, int(job.detail.partition("/")[0])
    message = await messages.on_its_way(job.case_id, wait)
    await committer.submit(job.tenant, job.case_id, commands.Receive(item, wait, *message or ()))
