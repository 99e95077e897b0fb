"""All of a project's settings."""

from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator

from slatehouse.config.compute import Compute
from slatehouse.config.evaluation import Evaluation
from slatehouse.config.experiments import Experiment, Name
from slatehouse.config.feedback import Alerts
from slatehouse.config.gates import Gates
from slatehouse.config.inputs import (
    Attribution,
    CatalogueInput,
    EventsInput,
    ImpressionsInput,
    Input,
    InputLimits,
)
from slatehouse.config.lists import (
    Exploration,
    Filters,
    Lists,
    Profiles,
    Scoring,
    Selection,
    Sources,
)
from slatehouse.config.models import Als, Bpr, Content, Index, Ranker, Training
from slatehouse.config.operations import Export, Retention, Schedule
from slatehouse.config.plugins import Plugins
from slatehouse.config.section import Section
from slatehouse.config.sweep import Sweep


class Settings(Section):
    timezone: str = "UTC"
    """Where days end, and the zone of times that state none."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Seeds every random choice."""

    impressions: ImpressionsInput = ImpressionsInput()
    events: EventsInput = EventsInput()
    items: CatalogueInput = CatalogueInput()
    users: Input = Input()
    attribution: Attribution = Attribution()
    ingest: InputLimits = InputLimits()

    training: Training = Training()
    als: Als = Als()
    bpr: Bpr = Bpr()
    content: Content = Content()
    index: Index = Index()
    ranker: Ranker = Ranker()

    lists: Lists = Lists()
    profiles: Profiles = Profiles()
    sources: Sources = Sources()
    filters: Filters = Filters()
    scoring: Scoring = Scoring()
    selection: Selection = Selection()
    exploration: Exploration = Exploration()

    gates: Gates = Gates()
    evaluation: Evaluation = Evaluation()
    alerts: Alerts = Alerts()
    sweep: Sweep = Sweep()
    schedule: Schedule = Schedule()
    export: Export = Export()
    retention: Retention = Retention()
    compute: Compute = Compute()
    plugins: Plugins = Plugins()
    experiments: dict[Name, Experiment] = Field(default_factory=dict)
    """Online experiments, by name."""

    @field_validator("timezone")
    @classmethod
    def _is_known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone such as 'Europe/Paris'") from None
        return name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def running_at(self, cutoff: datetime) -> dict[str, Experiment]:
        """The experiments whose lists a release at this cutoff makes."""
        periods = {name: plan.period(self.zone) for name, plan in self.experiments.items()}
        return {
            name: self.experiments[name]
            for name, (start, end) in sorted(periods.items())
            if start <= cutoff < end
        }


# The settings that decide what a release holds. Those of the inputs act through the ingested rows.
RELEASE_SETTINGS = frozenset(
    {"timezone", "seed", "attribution", "gates", "plugins"}
    | {"training", "als", "bpr", "content", "index", "ranker"}
    | {"lists", "profiles", "sources", "filters", "scoring", "selection", "exploration"}
)
