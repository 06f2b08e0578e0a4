"""Who is acting. Identity is always passed, never ambient."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal, TypeAlias
from unicodedata import category, normalize

from casehub.errors import InvalidInput, PermissionDenied
from casehub.values import check_name

OPERATOR = "operator"
ADMIN = "admin"


@dataclass(frozen=True, slots=True, init=False)
class Principal:
    """A person or a service, inside one tenant.

    Anyone may look and complete their own tasks. `operator` may also start, signal, steer and
    revise. `admin` includes that, and may erase, hold and migrate.
    """

    id: str
    tenant: str
    groups: frozenset[str]
    roles: frozenset[str]

    def __init__(
        self,
        id: str,
        *,
        tenant: str = "default",
        groups: Iterable[str] = (),
        roles: Iterable[str] = (),
    ) -> None:
        object.__setattr__(self, "id", check_name(id, "a principal's id"))
        object.__setattr__(self, "tenant", check_name(tenant, "a principal's tenant"))
        object.__setattr__(self, "groups", _names(groups, "groups"))
        object.__setattr__(self, "roles", _names(roles, "roles"))

    def has_role(self, role: str) -> bool:
        return role in self.roles or (role == OPERATOR and ADMIN in self.roles)

    def require_role(self, role: str, action: str) -> None:
        if not self.has_role(role):
            raise PermissionDenied(f'"{self.id}" needs the role "{role}" to {action}.')

    def require_tenant(self, tenant: str) -> None:
        if tenant != self.tenant:
            raise PermissionDenied(
                f'"{self.id}" belongs to tenant "{self.tenant}" and cannot act in "{tenant}".'
            )


def _names(names: Iterable[str], what: str) -> frozenset[str]:
    if isinstance(names, str):
        raise InvalidInput(f'A principal\'s {what} are a collection: write {{"{names}"}}.')
    return frozenset(check_name(name, f"each of a principal's {what}") for name in names)


@lru_cache(maxsize=4096)
def person_key(id: str) -> str:
    """Equal for ids that differ only in letter case, Unicode form or what cannot be seen.

    It is for keeping people out. To let someone in, compare the ids themselves.
    """
    folded = normalize("NFKC", normalize("NFKD", id).upper().casefold())
    return "".join(each for each in folded if category(each) != "Cf").strip()


LOCAL = Principal("local", roles={ADMIN})
"""Whoever opened the database. Only this very object may act as someone else."""


GrantKind: TypeAlias = Literal["token", "link", "session"]

SESSION_LIFE = timedelta(hours=12)


@dataclass(frozen=True, slots=True, kw_only=True)
class Grant:
    """What a token, a sign-in link or a session stands for. The id is no secret."""

    id: str
    kind: GrantKind
    principal: Principal
    created_at: datetime
    expires_at: datetime | None
