"""Everything that casehub raises on purpose."""


class CasehubError(Exception):
    """The root of casehub's errors. The message says where, what, and what to do."""


class DefinitionError(CasehubError):
    """A case definition cannot be used. The message has one problem a line."""


class InvalidInput(CasehubError):
    """A value from the caller was refused, and nothing changed."""


class NotFound(CasehubError):
    """No such thing exists in the caller's tenant."""


class PermissionDenied(CasehubError):
    """The caller lacks the role, the tenant or the candidacy."""


class Conflict(CasehubError):
    """The request is sound, but not in the state that the case is in."""


class ClosedTask(Conflict):
    """The task has been answered or withdrawn, or its case has ended."""

    cause = ""
    """Which of those, for a person who had it open."""


class MemoryUnavailable(CasehubError):
    """The memory backend is down, slow, or answers nonsense."""


class StorageError(CasehubError):
    """The database cannot be opened, read or written."""


class Damaged(StorageError):
    """A case's rows, or its definition's, are not as written. Trying again does not help.

    The message names no file or host, so a server may show it.
    """

    @classmethod
    def case(cls, case_id: str, cause: str) -> "Damaged":
        return cls(f"Case {case_id} is damaged: {cause}. Restore it from a backup, or erase it.")
