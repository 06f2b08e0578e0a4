from tests.case.conftest import stage

__all__ = ["stage"]
