"""What is measured on one log: its release's own evaluation, and variations on that release."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from slatehouse.config.loading import with_overrides
from slatehouse.evaluation.ann import knee
from slatehouse.evaluation.baselines import MAIN, baseline_builds
from slatehouse.evaluation.grids import studies
from slatehouse.evaluation.period import Period
from slatehouse.evaluation.scorecard import Results, Scorecard
from slatehouse.evaluation.sweep import score_configs
from slatehouse.lake.release import Release
from slatehouse.models.sparse import pair_keys
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import find_candidates
from slatehouse.recommend.lists import blocks_of, recommend
from slatehouse.simulation.truth import share_of_ideal

CANDIDATE_BUDGETS = (50, 100, 200, 300, 400)
NO_DIVERSITY, WEEKLY_TAU = "selection.diversity=0", "scoring.freshness_tau_days=7"
# Random slots would hide a collapse of coverage, and lists for idle users only cost time here.
VARIATION_SETTINGS = {"exploration.share": 0, "evaluation.max_idle_users": 0}


@dataclass(frozen=True)
class Findings:
    period: dict
    release: Results
    funnel: pl.DataFrame
    ann: pl.DataFrame
    timings: pl.DataFrame
    variations: Results
    configs: dict[str, list[str]]
    """The names of each study's variations, in order."""
    ceilings: pl.DataFrame
    true_quality: dict[str, float]


def study(log):
    lake = log.project.lake
    (record,) = lake.published()
    database, published = lake.open(), Build.of(Release.of(lake, record))
    main = _changed(published, VARIATION_SETTINGS)

    grids = studies(main.settings)
    configs = {
        name: grids[name].configs(main.settings)
        for name in ("profiles", "freshness", "diversity", "popularity")
    }
    configs["candidates"] = {str(n): _sources_within(main.settings, n) for n in CANDIDATE_BUDGETS}
    every = {name: overrides for some in configs.values() for name, overrides in some.items()}
    variations = score_configs(main, every, Period(lake, record.cutoff), [NO_DIVERSITY, WEEKLY_TAU])
    recalls = variations.metrics.filter(
        protocol="catalogue", segment="all", metric="recall", k=main.settings.lists.size
    )
    ceilings = _ceilings(main, configs["candidates"], Period(lake, record.cutoff))

    true_quality = {}
    if log.site:
        variants = [(name, _changed(main, every[name])) for name in configs["popularity"]]
        for name, build in [(MAIN, published), *variants, *baseline_builds(main)]:
            true_quality[name] = _true_quality(log.site, build)
    return Findings(
        period=database.select("from eval_periods").row(0, named=True),
        release=Results(
            database.select("from eval_metrics"), database.select("from eval_comparisons")
        ),
        funnel=database.select("from eval_funnel where step is not null order by step"),
        ann=database.select("from eval_ann order by probes nulls last"),
        timings=database.frame("report/stage_seconds", release_id=record.release_id).with_columns(
            share=pl.col("seconds") / pl.sum("seconds")
        ),
        variations=variations,
        configs={name: list(some) for name, some in configs.items()},
        ceilings=ceilings.join(
            recalls.select("config", recall="value"), on="config", maintain_order="left"
        ),
        true_quality=true_quality,
    )


def _changed(build, overrides):
    return build.with_settings(with_overrides(build.settings, overrides))


def _sources_within(settings, budget):
    counts = dict(settings.sources)
    return {
        f"sources.{name}": round(budget * n / sum(counts.values())) for name, n in counts.items()
    }


def _ceilings(main, configs, period):
    """The recall that a perfect ranker with lists of any length would get from the candidates."""
    catalogue = Scorecard(main, period).protocols["catalogue"]
    units, items = (catalogue.judged[name].to_numpy() for name in ("unit_index", "item_code"))
    users = catalogue.units["user_index"].to_numpy()[units]
    ceilings = []
    for overrides in configs.values():
        build = _changed(main, overrides)
        found = [find_candidates(build, block) for block in blocks_of(np.unique(users))]
        proposed = np.concatenate([pair_keys(block.users, block.items) for block in found])
        hits = np.bincount(units, np.isin(pair_keys(users, items), proposed))
        ceilings.append((hits / np.bincount(units)).mean())
    knee_row = knee(np.array(CANDIDATE_BUDGETS), np.array(ceilings))
    rows = pl.DataFrame({"config": list(configs), "budget": CANDIDATE_BUDGETS, "ceiling": ceilings})
    return rows.with_columns(is_knee=pl.int_range(pl.len()) == knee_row)


def _true_quality(site, build):
    seen = build.retrieval_pool.select("user_id", "item_id")
    return share_of_ideal(site, recommend(build, build.active_users), seen, build.known.cutoff)
