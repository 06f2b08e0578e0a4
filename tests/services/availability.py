"""What a test does when a service that it needs cannot be had."""

import os

import pytest


def unavailable(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
