"""The process that fits models. It reads requests from its parent until that goes away."""

import os
import pickle
import sys
import warnings
from contextlib import suppress
from typing import BinaryIO

import sklearn

from casehub.learning.learned.fit import fit


def main() -> None:
    # Scikit-learn warns of what is usual here, such as few precedents for many solutions.
    warnings.simplefilter("ignore")
    sklearn.set_config(skip_parameter_validation=True)
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # What a library prints must not end up among the answers.
        while True:
            _answer(sys.stdin.buffer, answers)


def _answer(requests: BinaryIO, answers: BinaryIO) -> None:
    """Nothing of a request outlives this call, since its precedents may be erased."""
    names, pages = pickle.load(requests)
    rows = [row for page in pages for row in pickle.loads(page)]
    try:
        answer: object = fit(names, rows[::-1])
    except Exception as error:
        answer = repr(error)
    pickle.dump(answer, answers, protocol=5)
    answers.flush()


if __name__ == "__main__":
    main()
