"""A pretrained sentence encoder on ONNX Runtime. Only text not met before is encoded."""

import hashlib
import logging
from pathlib import Path

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, unit_rows
from slatehouse.config.models import Content
from slatehouse.errors import UserError
from slatehouse.lake.files import replacing

BATCH_TEXTS = 32
BATCHES_PER_MESSAGE = 200

log = logging.getLogger(__name__)


def encode(texts: pl.Series, config: Content, project_root: Path, cache_folder: Path) -> Floats:
    model_file, tokenizer_file = (
        _locate(config.encoder, name, project_root)
        for name in (config.encoder_file, "tokenizer.json")
    )
    with model_file.open("rb") as model:
        model_digest = hashlib.file_digest(model, "sha256").hexdigest()[:16]
    cache = cache_folder / f"{model_digest}-{config.max_tokens}.arrow"
    wanted = pl.DataFrame(
        {"text": texts, "digest": [hashlib.sha256(text.encode()).digest() for text in texts]}
    )
    encoded = [pl.read_ipc(cache.read_bytes())] if cache.exists() else []
    missing = wanted.unique("digest").sort(pl.col("text").str.len_chars(), "text")
    if encoded:
        missing = missing.join(encoded[0], on="digest", how="anti", maintain_order="left")
    if len(missing):
        vectors = _run(missing["text"].to_list(), model_file, tokenizer_file, config.max_tokens)
        encoded.append(missing.select("digest", vector=pl.Series(vectors)))
        with replacing(cache) as scratch:
            pl.concat(encoded).write_ipc(scratch)
    found = wanted.join(pl.concat(encoded), on="digest", how="left", maintain_order="left")
    result: Floats = found["vector"].to_numpy() * (texts != "").to_numpy()[:, None]
    return result


def _locate(encoder: str, name: str, project_root: Path) -> Path:
    folder = project_root / encoder
    if folder.is_dir():
        if not (folder / name).is_file():
            raise UserError(f"The encoder folder {folder} has no {name}.")
        return folder / name
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(encoder, name))
    except Exception as error:  # The hub raises several unrelated kinds.
        raise UserError(
            f"content.encoder {encoder!r} is not a folder, and its {name} could not be "
            f"fetched from the model hub: {error}"
        ) from None


def _run(texts: list[str], model_file: Path, tokenizer_file: Path, max_tokens: int) -> Floats:
    from onnxruntime import InferenceSession
    from tokenizers import Padding, Tokenizer, Truncation

    specification = Tokenizer.from_file(str(tokenizer_file))
    pad_id = specification.padding.pad_id if specification.padding else 0
    padding, truncation = Padding(pad_id=pad_id), Truncation(max_length=max_tokens)
    tokenizer = specification.compile()
    session = InferenceSession(str(model_file), providers=["CPUExecutionProvider"])
    batches = []
    for number, start in enumerate(range(0, len(texts), BATCH_TEXTS)):
        if number % BATCHES_PER_MESSAGE == 0:
            log.info("  encoded %d of %d new texts", start, len(texts))
        tokens = tokenizer.encode_batch(
            texts[start : start + BATCH_TEXTS], padding=padding, truncation=truncation
        )
        arrays = {
            "input_ids": np.array([row.ids for row in tokens], np.int64),
            "attention_mask": np.array([row.attention_mask for row in tokens], np.int64),
            "token_type_ids": np.array([row.type_ids for row in tokens], np.int64),
        }
        feed = {wanted.name: arrays[wanted.name] for wanted in session.get_inputs()}
        output = session.run(None, feed)[0]
        if output.ndim == 3:
            output = (output * arrays["attention_mask"][:, :, None]).sum(axis=1)
        batches.append(unit_rows(output))
    return np.vstack(batches)
