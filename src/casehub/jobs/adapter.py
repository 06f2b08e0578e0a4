"""Between JSON and one Python type, through Pydantic."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from casehub.errors import InvalidInput
from casehub.values import Json, encode, show_path


class Adapter:
    def __init__(self, annotation: Any) -> None:
        self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)

    def load(self, value: Json) -> Any:
        return _fitted(self._adapter.validate_json, encode(value), "input")

    def dump(self, value: Any) -> Json:
        value = _fitted(self._adapter.validate_python, value, "result")
        return self._adapter.dump_python(value, mode="json", by_alias=True)


def _fitted(validate: Callable[[Any], Any], value: Any, what: str) -> Any:
    try:
        return validate(value)
    except ValidationError as error:
        faults = (f"{show_path(each['loc'])}: {each['msg']}" for each in error.errors()[:5])
        raise InvalidInput(f"The {what} does not fit {error.title}. {'; '.join(faults)}.") from None
