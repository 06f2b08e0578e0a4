"""Changes that come from no repository."""

from casehub.review import Change, ChangedFile, Line, PullRequest

PR = PullRequest(
    repo="acme/shop",
    number=7,
    contributor="alice",
    head_sha="a" * 40,
    modules=("src/cart",),
    lines_changed=12,
)


def adding(files, *, from_line=1):
    return Change(
        pr=PR,
        files=[
            ChangedFile(
                path=path,
                status="modified",
                text=text,
                added=[Line(*each) for each in enumerate(text.split("\n")[:-1], 1)][
                    from_line - 1 :
                ],
            )
            for path, text in files.items()
        ],
    )
