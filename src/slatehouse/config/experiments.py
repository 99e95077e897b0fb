"""The plan of an online experiment."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from slatehouse.config.section import Section, flattened
from slatehouse.days import end_of

CONTROL = "control"
# The other arm of a holdout, and the one arm of an interleaving.
REST, INTERLEAVED = "rest", "interleaved"


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise ValueError("a name is up to 64 letters, digits, _ and -, since servers log it back")
    return name


def parse_size(size: Any) -> float | str:
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d\d?)? ?%?", text := str(size).strip()):
        raise ValueError('give a number of 0 or more, or a percentage of control such as "2%"')
    return text if text.endswith("%") else float(text)


def absolute(size: float | str, baseline: float) -> float:
    """A size in the metric's own units."""
    return float(size.removesuffix("%")) / 100 * abs(baseline) if isinstance(size, str) else size


def _with_dotted_keys(table: Any) -> Any:
    return dict(sorted(flattened(table))) if isinstance(table, Mapping) else table


Name = Annotated[str, AfterValidator(check_name)]
Size = Annotated[float | str, BeforeValidator(parse_size)]
Variant = Annotated[dict[str, Any], BeforeValidator(_with_dotted_keys)]


class Metric(Section):
    column: str | None = None
    """The numeric or true/false column to add up. Unset: `clicked`, or the number of events."""
    event_type: str | None = None
    """Measure the events of this type. Unset: measure impressions."""
    per: Literal["user", "impression", "slate", "event"] = "impression"
    """The denominator."""
    window_days: float | None = Field(default=None, gt=0, le=3650)
    """Count this long from a user's first exposure. Unset: until the horizon."""
    cap: float | None = Field(default=None, gt=0)
    """With `per = "user"`, the most that one user counts for. 1 gives a conversion rate."""
    better: Literal["higher", "lower"] = "higher"
    """Which way is good."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.cap and self.per != "user":
            raise ValueError('cap needs per = "user"')
        if self.per == "event" and not (self.event_type and self.column):
            raise ValueError('per = "event" needs an event_type and a column')
        return self

    @property
    def label(self) -> str:
        measured = " ".join(filter(None, (self.event_type, self.column))) or "clicked"
        return f"{measured} per {self.per}"


class Guardrail(Metric):
    margin: Size
    """The most harm that is acceptable: in the metric's units, or as in "5%" of control."""
    better: Literal["higher", "lower"] = "lower"
    """Which way is good."""

    @model_validator(mode="after")
    def _says_what_it_measures(self) -> Self:
        if not (self.column or self.event_type):
            raise ValueError("name a column or an event_type")
        return self


class Experiment(Section):
    design: Literal["ab", "interleaving", "holdout"] = "ab"
    """`interleaving` mixes two arms in each list. A `holdout` is kept out of other experiments."""
    start: date = Field(gt=date(1970, 1, 1), lt=date(3000, 1, 1))
    """The first day on which its lists are served."""
    horizon_days: int = Field(ge=1, le=3650)
    """It runs for this many days. Until then, intervals are sequential."""
    variants: dict[Name, Variant] = Field(default_factory=dict)
    """Name = the settings that differ. `control` has the project's own unless it is listed."""
    weights: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """Arm = its relative size. An arm that is not listed has 1."""
    unit: Literal["user", "cluster"] = "user"
    """What is randomised. `cluster` keeps users with one `cluster_id` together."""
    traffic: tuple[float, float] = (0, 1)
    """The slice of units, from 0 to 1, that takes part. Experiments at one time cannot overlap."""
    holdout_share: float = Field(default=0.05, gt=0, lt=1)
    """For a holdout: the share of units held out."""
    metric: Metric = Metric()
    """The primary metric."""
    min_effect: Size
    """The smallest effect worth shipping: in the metric's units, or as in "2%" of control."""
    guardrails: dict[Name, Guardrail] = Field(default_factory=dict)
    """Name = a metric that must not worsen by more than its margin."""
    segments: tuple[str, ...] = ()
    """User columns to break the effect down by, besides activity before the start."""
    before_days: int = Field(default=14, ge=0, le=365)
    """Days before the start from which CUPED learns each unit's habits. 0 turns it off."""
    alpha: float = Field(default=0.05, ge=1e-6, lt=0.5)
    """The chance of a false positive, over all variants."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        treated = self.variants.keys() - {CONTROL}
        if not 0 <= self.traffic[0] < self.traffic[1] <= 1:
            raise ValueError("traffic is a slice such as [0, 0.5], between 0 and 1")
        if self.design == "ab" and not treated:
            raise ValueError("list a variant besides control, as in variants.new = { ... }")
        if self.design == "interleaving" and len(treated) != 1:
            raise ValueError("interleaving needs exactly one variant besides control")
        if self.design == "interleaving" and self.metric.event_type:
            raise ValueError("interleaving credits impressions to teams, so cannot measure events")
        if self.design == "holdout" and treated:
            raise ValueError("a holdout has only variants.control, the settings that it keeps")
        defaults = type(self).model_fields
        for name in _UNUSED[self.design]:
            if getattr(self, name) != defaults[name].get_default(call_default_factory=True):
                raise ValueError(f"{name} does not apply to the design {self.design}")
        if unknown := self.weights.keys() - {CONTROL, *treated}:
            raise ValueError(f"weights names {min(unknown)}, which is not a variant")
        return self

    @property
    def shares(self) -> dict[str, float]:
        """Of each arm. Control leads and the rest go by name, whatever the file's order."""
        if self.design == "holdout":
            return {CONTROL: self.holdout_share, REST: 1 - self.holdout_share}
        weights = {arm: self.weights.get(arm, 1) for arm in (CONTROL, *sorted(self.variants))}
        return {arm: weight / sum(weights.values()) for arm, weight in weights.items()}

    @property
    def last_day(self) -> date:
        return self.start + timedelta(days=self.horizon_days - 1)

    def period(self, zone: ZoneInfo) -> tuple[datetime, datetime]:
        return end_of(self.start - timedelta(days=1), zone), end_of(self.last_day, zone)

    def serving(self) -> str:
        """The part of the plan that shapes lists."""
        shaping = {"design", "start", "unit", "traffic"}
        variants = [(arm, share, self.variants.get(arm)) for arm, share in self.shares.items()]
        return f"{self.model_dump_json(include=shaping)} {variants}"


_UNUSED = {
    "ab": ("holdout_share",),
    "interleaving": ("holdout_share", "weights", "guardrails"),
    "holdout": ("weights", "traffic"),
}
