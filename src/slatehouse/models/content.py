"""A unit vector for each item from what it says. Items that say nothing get zeros."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from slatehouse.arrays import Floats, unit_rows
from slatehouse.config.models import Content
from slatehouse.errors import UserError

MAX_TEXT_CHARACTERS = 4000
MAX_TERMS = 100_000
MIN_SIGNAL_SHARE = 0.1
# Centring fewer items than this would push even alike ones apart.
MIN_ITEMS_TO_CENTRE = 30

# Scripts written without spaces are split into overlapping pairs of characters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


@dataclass(frozen=True)
class ContentVectors:
    vectors: Floats
    method: str


def embed_items(
    items: pl.DataFrame, config: Content, seed: int, project_root: Path, cache_folder: Path
) -> ContentVectors:
    """`items` has `text`, `category` and `embedding`."""
    method = config.method
    if method == "auto":
        method = "supplied" if items["embedding"].list.len().max() else "tfidf"
    if method == "tfidf":
        raw = _tfidf(items)
    elif method == "supplied":
        raw = _supplied(items["embedding"])
    else:
        from slatehouse.models.encoder import encode

        texts = items.select(pl.concat_str("category", "text", separator=" ", ignore_nulls=True))
        raw = encode(texts.to_series().str.strip_chars(), config, project_root, cache_folder)
    return ContentVectors(_condensed(raw, config.dimensions, seed), method)


def _tfidf(items: pl.DataFrame) -> csr_matrix:
    from sklearn.feature_extraction.text import TfidfTransformer

    text = pl.col("text").str.head(MAX_TEXT_CHARACTERS).str.normalize("NFKC").str.to_lowercase()
    shifted = text.str.replace_all(f"{_UNSPACED}({_UNSPACED}*)", " $1")
    terms = pl.concat_list(
        text.str.extract_all(rf"[\w--{_UNSPACED}]+|{_UNSPACED}{{1,2}}"),
        shifted.str.extract_all(f"{_UNSPACED}{{2}}"),
        pl.format("category:{}", "category"),
    )
    counts = (
        items.select(term=terms)
        .with_row_index("item")
        .explode("term")
        .drop_nulls()
        .group_by("item", "term")
        .len()
    )
    # A term in a single item links it to no other.
    vocabulary = (
        counts.group_by("term")
        .agg(items=pl.len())
        .filter(pl.col("items") > 1)
        .sort("items", "term", descending=True)
        .head(MAX_TERMS)
        .with_row_index("column")
    )
    cells = counts.join(vocabulary, on="term").sort("item", "column")
    matrix = csr_matrix(
        (cells["len"].to_numpy(), (cells["item"].to_numpy(), cells["column"].to_numpy())),
        shape=(len(items), max(len(vocabulary), 1)),
        dtype=np.float32,
    )
    return TfidfTransformer(sublinear_tf=True).fit_transform(matrix)


def _supplied(embeddings: pl.Series) -> Floats:
    lengths = embeddings.list.len().fill_null(0)
    distinct = lengths.filter(lengths > 0).unique().sort().to_list()
    if len(distinct) != 1:
        found = f"lengths {distinct}" if distinct else "none"
        raise UserError(f"The items' `embedding` vectors must have one length; found {found}.")
    vectors = np.zeros((len(embeddings), distinct[0]), np.float32)
    given = embeddings.filter(lengths > 0).list.to_array(distinct[0])
    vectors[(lengths > 0).to_numpy()] = given.to_numpy()
    return unit_rows(vectors)


def _condensed(raw: "Floats | csr_matrix", dimensions: int, seed: int) -> Floats:
    from sklearn.utils.extmath import randomized_svd

    is_described = np.asarray(abs(raw).sum(axis=1)).ravel() != 0
    if isinstance(raw, np.ndarray) and not np.isfinite(raw).all():
        # No decomposition can take these, and the gate on vectors will name the items.
        return raw
    if raw.shape[1] > dimensions:
        _, strengths, axes = randomized_svd(raw, dimensions, n_iter=4, random_state=seed)
        # A Wiener filter: an axis that is hardly stronger than those dropped is mostly noise.
        noise = strengths[-1] if is_described.sum() > 4 * dimensions else 0
        signal_shares = 1 - (noise / np.maximum(strengths, 1e-9)) ** 2
        vectors = unit_rows(raw @ axes.T * np.maximum(signal_shares, MIN_SIGNAL_SHARE))
    else:
        vectors = unit_rows(raw if isinstance(raw, np.ndarray) else raw.toarray())
    # What all items share, such as common words, tells none apart.
    if is_described.sum() >= MIN_ITEMS_TO_CENTRE:
        vectors[is_described] -= vectors[is_described].mean(axis=0)
        vectors[np.linalg.norm(vectors, axis=1) < 1e-3] = 0
    return unit_rows(vectors)
