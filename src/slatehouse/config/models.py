"""Settings for what is fitted."""

from typing import Literal

from pydantic import Field

from slatehouse.config.section import Section


class Training(Section):
    window_days: float = Field(default=365, gt=0, le=36500)
    """Models learn from this many days, counted back from the newest log row."""
    dormant_days: float = Field(default=180, gt=0, le=36500)
    """Users absent for longer, counted back from the newest log row, get no list."""
    half_life_days: float | None = Field(default=None, gt=0)
    """An engagement's weight halves in this time. Unset: half the span of the training logs."""
    heavy_user_factor: float = Field(default=10, ge=1)
    """A user counts for at most this many times the weight of a user at the 90th percentile."""
    max_impressions: int = Field(default=20_000_000, ge=1)
    """Click rates and the shown-cell model use at most about this many of the newest rows."""


class Als(Section):
    factors: int | None = Field(default=None, ge=1, le=1024)
    """Length of the vectors. Unset: chosen on the newest engagements."""
    regularization: float | None = Field(default=None, gt=0)
    """L2 penalty. Unset: chosen on the newest engagements."""
    confidence: float | None = Field(default=None, gt=0)
    """Weight of an engaged cell against an empty one. Unset: chosen on the newest engagements."""
    iterations: int = Field(default=10, ge=1)
    """Iterations of a cold fit."""
    warm_iterations: int = Field(default=3, ge=1)
    """Iterations when starting from an earlier fit."""
    cold_every: int = Field(default=7, ge=1)
    """Every so many releases, tune and fit from scratch."""
    exposure_power: float = Field(default=0, ge=0, le=1)
    """Confidence is divided by this power of how often the item was shown. 0 turns this off."""
    length_power: float = Field(default=0, ge=0, le=1)
    """Item vectors are divided by this power of their length, which tracks popularity."""


class Bpr(Section):
    factors: int = Field(default=32, ge=1, le=1024)
    """Length of the vectors."""
    iterations: int = Field(default=100, ge=1)
    """Passes over the engagements."""
    learning_rate: float = Field(default=0.05, gt=0)
    """Step size."""
    regularization: float = Field(default=0.01, ge=0)
    """L2 penalty."""


class Content(Section):
    method: Literal["auto", "tfidf", "encoder", "supplied"] = "auto"
    """How items become vectors. `auto`: the `embedding` column if there is one, else `tfidf`."""
    dimensions: int = Field(default=64, ge=2, le=1024)
    """Longer vectors are reduced to this length."""
    encoder: str = "Xenova/all-MiniLM-L6-v2"
    """For `encoder`: a name on the Hugging Face hub, or a folder relative to the project."""
    encoder_file: str = "onnx/model.onnx"
    """The ONNX file within that model, which also needs `tokenizer.json`."""
    max_tokens: int = Field(default=128, ge=8)
    """The encoder reads this much of each text."""


class Index(Section):
    kind: Literal["auto", "exact", "ivf"] = "auto"
    """`auto` searches exactly unless an inverted-file index saves work at the recall floor."""
    recall_floor: float = Field(default=0.95, gt=0, le=1)
    """The least share of exact search's results that an index must find."""
    probes: int | None = Field(default=None, ge=1)
    """For `ivf`: lists searched. Unset: the fewest that reach the floor."""


class Ranker(Section):
    trees: int = Field(default=200, ge=1)
    """The most boosting rounds."""
    patience: int = Field(default=30, ge=0)
    """Stop after so many rounds without gain on held-out slates. 0 never stops early."""
    depth: int = Field(default=5, ge=1, le=12)
    """Depth of each tree."""
    learning_rate: float = Field(default=0.05, gt=0, le=1)
    """Step size."""
    pool_rows: int = Field(default=500_000, ge=1)
    """The pool holds the newest slates, up to about this many rows."""
    min_slates: int = Field(default=100, ge=1)
    """With fewer slates to learn from, the weighted scorer serves."""
    dismissal_weight: float = Field(default=3, ge=1)
    """Weight of a dismissed item against an ignored one."""
    position_correction: Literal["feature", "additive", "weights", "none"] = "feature"
    """Position as a feature, as a term that the trees cannot see, or as weights on clicks."""
    max_click_weight: float = Field(default=10, ge=1)
    """For `weights`: the limit on 1 / examination."""
    item_columns: tuple[str, ...] = ()
    """Further catalogue columns to use as features."""
    user_columns: tuple[str, ...] = ()
    """Further user columns to use as features."""
    impression_columns: tuple[str, ...] = ()
    """Further impression columns, known before the item was shown. Held constant when scoring."""
