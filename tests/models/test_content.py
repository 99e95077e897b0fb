import numpy as np
import polars as pl
import pytest

from slatehouse.config.models import Content
from slatehouse.errors import UserError
from slatehouse.models import encoder
from slatehouse.models.content import embed_items


def embed(tmp_path, texts, embeddings=None, **config):
    items = pl.DataFrame(
        {
            "text": texts,
            "category": [None] * len(texts),
            "embedding": embeddings or [None] * len(texts),
        },
        schema={"text": pl.String, "category": pl.String, "embedding": pl.List(pl.Float32)},
    )
    return embed_items(items, Content(**config), 0, tmp_path, tmp_path / "cache").vectors


@pytest.mark.parametrize(
    "texts",
    [
        ["Football cup final", "FOOTBALL league", "Bread recipe", "Soup recipe"],
        ["北京天气预报", "明日天气很好", "足球比赛结果", "今晚的足球"],
        ["क्रिकेट मैच आज", "क्रिकेट टीम", "मौसम खबर", "दिल्ली मौसम"],
    ],
)
def test_tfidf_pairs_texts_by_subject_in_any_script(tmp_path, texts):
    vectors = embed(tmp_path, [*texts, ""])
    cosines = vectors @ vectors.T - 2 * np.eye(5)
    assert cosines[:4].argmax(axis=1).tolist() == [1, 0, 3, 2]
    assert not vectors[4].any()


def test_no_text_at_all_gives_zero_vectors(tmp_path):
    assert not embed(tmp_path, ["", ""]).any()


def test_supplied_vectors_are_used_and_must_agree_in_length(tmp_path):
    assert embed(tmp_path, ["a", "a"], [[3, 4], None]) == pytest.approx(
        np.array([[0.6, 0.8], [0, 0]])
    )
    with pytest.raises(UserError, match=r"lengths \[1, 2\]"):
        embed(tmp_path, ["a", "a"], [[3, 4], [1]])


def test_the_encoder_knows_synonyms_and_encodes_only_new_text(tmp_path, monkeypatch):
    from huggingface_hub import snapshot_download

    file = "onnx/model_quantized.onnx"
    try:
        folder = snapshot_download(Content().encoder, allow_patterns=[file, "tokenizer.json"])
    except OSError as error:
        pytest.skip(f"the model hub cannot be reached: {error}")
    texts = [
        "A puppy plays",
        "Young dog romping",
        "Interest rates rise",
        "Bank lifts borrowing cost",
    ]
    vectors = embed(tmp_path, texts, method="encoder", encoder_file=file)
    assert (vectors @ vectors.T - 2 * np.eye(4)).argmax(axis=1).tolist() == [1, 0, 3, 2]

    asked, run = [], encoder._run
    monkeypatch.setattr(encoder, "_run", lambda new, *rest: asked.extend(new) or run(new, *rest))
    embed(tmp_path, [*texts, "Fresh"], method="encoder", encoder=folder, encoder_file=file)
    assert asked == ["Fresh"]


def test_an_encoder_folder_without_the_model_is_named(tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(UserError, match=r"has no onnx/model\.onnx"):
        embed(tmp_path, ["a"], method="encoder", encoder="model")
