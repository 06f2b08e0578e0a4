"""The test review: whether source changed and no test did. It only ever advises."""

from casehub import worker
from casehub.review.change import Change
from casehub.review.findings import Finding, Review
from casehub.review.paths import is_code, is_product, is_test


@worker("test-review", name="tests-changed")
async def review_tests(change: Change) -> Review:
    written = [file for file in change.files if file.added]
    if any(is_test(file.path) for file in written):
        return Review()
    return Review(
        findings=[
            Finding(
                path=file.path,
                line=file.added[0].number,
                rule="no-test",
                message="Source changed, and no test did.",
            )
            for file in written
            if is_code(file.path) and is_product(file.path)
        ]
    )
