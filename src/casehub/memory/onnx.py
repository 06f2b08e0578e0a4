"""Sentence embeddings from an ONNX model, in a folder or on the Hugging Face hub."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from tokenizers import Encoding, Padding, Tokenizer, Truncation

from casehub.errors import InvalidInput, MemoryUnavailable

_MOST_TOKENS = 256
_MOST_CHARACTERS = 16 * _MOST_TOKENS
_BATCH = 4


class OnnxEmbedder:
    """The mean of a text's token vectors, unless the model pools them itself."""

    # The sample vector tells models apart, so moving a model's folder embeds nothing again.
    name = "onnx"

    def __init__(self, source: str | os.PathLike[str]) -> None:
        tokenizer, model = _files(source)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Threads that spin between calls take the processor from the application.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(
                str(model), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:
            raise InvalidInput(f'The embedder "{source}" cannot be loaded: {error}') from error
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def embed(self, texts: list[str]) -> list[list[float]]:
        # A batch is padded to its longest text, so texts of like length go together.
        by_length = sorted(set(texts), key=len)
        vectors: dict[str, list[float]] = {}
        for at in range(0, len(by_length), _BATCH):
            batch = by_length[at : at + _BATCH]
            encodings = self._tokenizer.encode_batch(
                [text[:_MOST_CHARACTERS] for text in batch],
                padding=Padding(),
                truncation=Truncation(_MOST_TOKENS),
            )
            vectors.update(zip(batch, self._run(encodings).tolist(), strict=True))
        return [vectors[text] for text in texts]

    def _run(self, encodings: Sequence[Encoding]) -> NDArray[np.float32]:
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: offered[wanted.name] for wanted in self._session.get_inputs()}
        [output] = self._session.run([self._output], inputs)
        if output.ndim == 3:
            output = (output * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)
        return np.asarray(output, np.float32)


def _files(source: str | os.PathLike[str]) -> tuple[Path, Path]:
    folder = Path(source).expanduser()
    if isinstance(source, str) and not folder.is_dir() and not source.startswith(("/", ".", "~")):
        return _from_hub(source, "tokenizer.json"), _from_hub(source, "onnx/model.onnx")
    models = [path for path in (folder / "model.onnx", folder / "onnx/model.onnx") if path.exists()]
    if not models or not (folder / "tokenizer.json").exists():
        raise InvalidInput(
            f'The embedder "{source}" must be a folder with tokenizer.json, '
            "and model.onnx or onnx/model.onnx."
        )
    return folder / "tokenizer.json", models[0]


def _from_hub(name: str, file: str) -> Path:
    """A model that is here already is not asked for again, so it neither changes nor waits."""
    try:
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except Exception as error:
        raise MemoryUnavailable(
            f'The embedder "{name}" is not a folder, and the Hugging Face hub did not give '
            f"its {file} ({type(error).__name__})."
        ) from error
