"""The verb `review`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from casehub import InvalidInput
from casehub.agents import provider_for
from casehub.cli.connections import hub_with_jobs
from casehub.cli.exits import Exit
from casehub.cli.inputs.workers import load_workers
from casehub.cli.options import SharedOptions, verb
from casehub.cli.output import review_report, terminal
from casehub.review import model_reviewer
from casehub.review.definition import DEFINITION_PATH
from casehub.review.git.local import LocalReview
from casehub.review.git.repository import Repository


@verb("workers", "memory", "tenant", "json")
async def review(
    shared: SharedOptions,
    repo: Annotated[str, Argument(metavar="REPO", help="A git repository.")] = ".",
    base: Annotated[
        str | None,
        Option("--base", metavar="REV", help="What it goes into. [default: the default branch]"),
    ] = None,
    head: Annotated[str, Option("--head", metavar="REV", help="What to review.")] = "HEAD",
    history: Annotated[
        int | None,
        Option("--history", metavar="N", min=1, help="Learn from the last N merged commits."),
    ] = None,
    model: Annotated[
        str | None,
        Option("--model", metavar="NAME", help="Also ask a model, such as openai:gpt-5."),
    ] = None,
    definition: Annotated[
        str | None,
        Option("--definition", metavar="FILE", help="A changed copy of the definition."),
    ] = None,
    print_definition: Annotated[
        bool, Option("--print-definition", help="Print the definition, to copy and change.")
    ] = False,
    db: Annotated[
        str | None,
        Option(
            "--db",
            metavar="ADDRESS",
            envvar="CASEHUB_DB",
            help="A file, or a postgresql:// URL. [default: REPO/.git/casehub.db]",
        ),
    ] = None,
) -> Exit:
    """Review a range of commits, or a repository's history."""
    if print_definition:
        terminal.result(DEFINITION_PATH.read_text(encoding="utf-8").rstrip())
        return Exit.FINE
    if history and base is not None:
        raise InvalidInput("--history takes each commit against its parent, so it has no --base.")
    with terminal.prints_to_stderr():
        repository = Repository(repo)
        wanted = repository.history(history, head) if history else repository.proposal(base, head)
        reviewers, observers = load_workers(shared.workers or ())
        if model is not None:
            reviewers.append(model_reviewer(provider_for(model), name=model))
        local = LocalReview(
            repository, reviewers=reviewers, definition=definition, tenant=shared.tenant
        )
        shared = replace(shared, db=db or str(repository.git_dir / "casehub.db"), workers=None)
        async with hub_with_jobs(
            shared,
            local.application.definitions,
            workers=local.application.workers,
            observers=[*local.application.observers, *observers],
            create=True,
        ) as hub:
            if isinstance(wanted, list):
                return await review_report.history(shared, hub, local, wanted)
            return await review_report.proposal(shared, hub, local, wanted)
