"""The definitions that can be started, as a caller who has not seen their files needs them."""

from dataclasses import dataclass

from casehub import Definition


@dataclass(frozen=True, slots=True, kw_only=True)
class Offering:
    name: str
    namespace: str
    version: str
    title: str
    summary: str
    signals: list[str]
    """The paths at which it expects news from outside."""


def offerings(definitions: list[Definition]) -> list[Offering]:
    return [
        Offering(
            name=each.name,
            namespace=each.namespace,
            version=each.version,
            title=each.title,
            summary=each.summary,
            signals=[".".join(signal.path) for signal in each.signals],
        )
        for each in definitions
    ]
