"""What a definition's name stands for. One that the hub lacks is known by the tenant's cases."""

from contextlib import suppress

from casehub.definition import Definition
from casehub.errors import InvalidInput, NotFound
from casehub.hub.services import Services
from casehub.storage.tables.directory import start_key


async def definition_named(services: Services, tenant: str, name: str) -> Definition | str:
    """One that the hub lacks is given as `namespace/name`."""
    meanings = await _meanings(services, tenant, name)
    if len(meanings) > 1:
        raise InvalidInput(f'The name "{name}" is ambiguous. Write {" or ".join(meanings)}.')
    if not meanings:
        raise NotFound(f'There is no definition "{name}", and no case of one.')
    with suppress(NotFound):
        return services.catalog.find(meanings[0])
    return meanings[0]


async def case_started_with(services: Services, tenant: str, name: str, key: str) -> str | None:
    """Its id. A whole name is taken as it is, since the case may have migrated to another."""
    found = []
    for meaning in [name] if "/" in name else await _meanings(services, tenant, name):
        namespace, _, bare = meaning.rpartition("/")
        hashed = start_key(tenant, namespace, bare, key)
        if started := await services.storage.directory.started_with(hashed):
            found.append(started[0])
    if len(found) > 1:
        raise InvalidInput(f'The name "{name}" is ambiguous. Write it as namespace/name.')
    return found[0] if found else None


async def _meanings(services: Services, tenant: str, name: str) -> list[str]:
    with suppress(NotFound):
        return [services.catalog.find(name).qualified_name]
    namespace, _, bare = name.rpartition("/")
    stored = await services.storage.directory.namespaces(tenant, bare)
    return [f"{each}/{bare}" for each in sorted(stored) if namespace in ("", each)]
