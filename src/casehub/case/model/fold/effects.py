"""A table of what each kind of fact does to a state."""

from collections.abc import Callable
from typing import Any, TypeAlias, get_type_hints

from casehub.case.model.facts import Fact
from casehub.case.model.fold.panel_writer import PanelWriter
from casehub.case.model.state import State

Effect: TypeAlias = Callable[[State, PanelWriter, Any], None]


class Effects(dict[type[Fact], Effect]):
    def add(self, effect: Effect) -> Effect:
        """Register a function for the facts that its annotation names."""
        annotation = get_type_hints(effect)["fact"]
        for kind in getattr(annotation, "__args__", (annotation,)):
            self[kind] = effect
        return effect
