"""Erases users from the saved models of every release."""

import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from slatehouse.lake.files import replacing
from slatehouse.lake.release import NO_WARM_START
from slatehouse.lake.store import Lake
from slatehouse.models.parts import load

# Parts with a row for each user in their arrays `user*`, and parts that know no user.
_BY_USER = ("als", "bpr", "taste")
_IMPERSONAL = ("catalogue", "content", "content_neighbours", "ranker", "position_bias")


def erase_vectors(lake: Lake, user_ids: Sequence[str]) -> int:
    """Returns the number of releases that knew one of them."""
    folders = [path.parent for path in lake.root.glob("_models/*/audience")]
    knowing = [f for f in folders if _audience(f)["user_id"].is_in(user_ids).any()]
    # Item vectors carry what they learnt from these users into each fit that starts from them.
    for folder in folders if knowing else ():
        (folder / NO_WARM_START).touch()
    for folder in knowing:
        _erase(folder, user_ids)
    return len(knowing)


def _audience(models: Path) -> pl.DataFrame:
    return load(pl.DataFrame, models / "audience")


def _erase(models: Path, user_ids: Sequence[str]) -> None:
    """Their places are blanked, not closed up, so that a kill never leaves ids and rows askew."""
    audience = _audience(models)
    is_theirs = audience["user_id"].is_in(user_ids).fill_null(False)
    for part in filter(Path.is_dir, list(models.iterdir())):
        if part.name in _BY_USER:
            for path in list(part.glob("user*.npy")):
                values = np.load(path)
                values[is_theirs.to_numpy()] = 0
                with replacing(path) as scratch, scratch.open("wb") as saved:
                    np.save(saved, values, allow_pickle=False)
        elif part.name not in ("audience", *_IMPERSONAL) and not part.name.endswith("_index"):
            # Any other part is made again on demand, from logs that no longer hold them.
            shutil.rmtree(part)

    blanks: dict[str, pl.Expr | int] = {
        "user_index": pl.col("user_index"),
        "user_id": pl.format(f"forgotten-{secrets.token_hex(8)}-{{}}", "user_index"),
        "is_active": False,
        "lottery_key": 0,
    }
    blanked = audience.with_columns(
        pl.when(is_theirs).then(blanks.get(name)).otherwise(name).cast(kind).alias(name)
        for name, kind in audience.schema.items()
    )
    with replacing(models / "audience" / "rows.arrow") as scratch:
        # Through lists, because a frame's text buffers keep the strings that it no longer shows.
        rebuilt = pl.DataFrame(blanked.to_dict(as_series=False), audience.schema)
        rebuilt.write_ipc(scratch, compression="lz4")
