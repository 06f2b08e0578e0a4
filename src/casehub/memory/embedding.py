"""Vectors for search by meaning, each marked with the model that made it."""

import math
import os
import threading
from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from casehub import threads
from casehub.errors import CasehubError, InvalidInput, MemoryUnavailable
from casehub.extras import require
from casehub.memory.backend import Answer
from casehub.threads import in_executor
from casehub.values import digest

# Its vector is part of every stored model id.
_PROBE = "The customer disputed a payment of 900 euros, and the case was closed on Monday."
_TEXTS_PER_CALL = 256


@runtime_checkable
class Embedder(Protocol):
    """A model of the caller's. `embed` may be `async def`; a plain one runs in a thread."""

    @property
    def name(self) -> str:
        """Change it whenever the vectors change."""

    def embed(self, texts: list[str], /) -> Answer[Iterable[Iterable[float]]]:
        """One vector for each text, all of one length."""


class Vectors(NamedTuple):
    """Vectors of length 1, or all zero. Only those with the same `model` can be compared."""

    model: str
    values: list["array[float]"]


class Embeddings:
    """An embedder that is loaded on first use, and whose answers are checked."""

    def __init__(self, choice: str | os.PathLike[str] | Embedder) -> None:
        if not isinstance(choice, str | os.PathLike | Embedder):
            raise InvalidInput(
                "An embedder is a model's hub name, a folder, or an object with `name` and "
                f"`embed(texts)`, not this {type(choice).__name__}."
            )
        self._choice = choice
        self._embedder = None if isinstance(choice, str | os.PathLike) else choice
        self._loading = threading.Lock()
        self._model: str | None = None
        self._dimensions: int | None = None

    async def model(self) -> str:
        """An id made from the name and a sample vector, so a model swapped in place is noticed."""
        if self._model is None:
            embedder = await threads.call(self._load)
            [probe] = await self._embed(embedder, [_PROBE])
            # Rounded, since the last digits differ between processors.
            self._model = digest([str(embedder.name), [round(value * 100) for value in probe]])
        return self._model

    async def of(self, texts: Sequence[str]) -> Vectors:
        vectors = Vectors(await self.model(), [])
        assert self._embedder is not None
        for at in range(0, len(texts), _TEXTS_PER_CALL):
            some = list(texts[at : at + _TEXTS_PER_CALL])
            vectors.values.extend(await self._embed(self._embedder, some))
        return vectors

    def _load(self) -> Embedder:
        with self._loading:
            if self._embedder is None:
                onnx = require("casehub.memory.onnx", "semantic")
                self._embedder = onnx.OnnxEmbedder(self._choice)
            return self._embedder

    async def _embed(self, embedder: Embedder, texts: list[str]) -> list["array[float]"]:
        try:
            answer = await threads.call(embedder.embed, texts)
            vectors = await in_executor(None, lambda: [_unit(vector) for vector in answer])
        except CasehubError:
            raise
        except Exception as error:
            raise MemoryUnavailable(f"The embedder failed: {type(error).__name__}.") from error
        sizes = {self._dimensions, *map(len, vectors)} - {None}
        if len(vectors) != len(texts) or len(sizes) != 1 or 0 in sizes:
            raise MemoryUnavailable("The embedder must give each text a vector, all of one length.")
        self._dimensions = len(vectors[0])
        return vectors


def _unit(vector: Iterable[float]) -> "array[float]":
    values = list(map(float, vector))
    length = math.hypot(*values) or 1.0
    if not math.isfinite(length):
        raise MemoryUnavailable("The embedder gave a vector that holds NaN or infinity.")
    return array("f", [value / length for value in values])
