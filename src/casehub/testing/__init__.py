"""What casehub's users need in their own tests."""

from typing import TYPE_CHECKING

from casehub.lazy import lazy_exports, lazy_names

if TYPE_CHECKING:
    from casehub.testing.manual_clock import ManualClock
    from casehub.testing.memory_contract import MemoryContract
    from casehub.testing.scripted_provider import ScriptedProvider
else:
    __dir__ = lazy_names(__name__)
    __getattr__ = lazy_exports(
        __name__,
        {
            "casehub.testing.manual_clock": "ManualClock",
            "casehub.testing.memory_contract": "MemoryContract",
            "casehub.testing.scripted_provider": "ScriptedProvider",
        },
    )

__all__ = [
    "ManualClock",
    "MemoryContract",
    "ScriptedProvider",
]
