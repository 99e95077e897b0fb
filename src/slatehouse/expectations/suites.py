"""Every suite, in the order of the assets that they guard."""

from slatehouse.config.settings import Settings
from slatehouse.expectations import features, feeds, lists, models, pools
from slatehouse.expectations.own import own_rules
from slatehouse.expectations.rule import Suite

OWN_STAGE = "own"

SUITES = (
    feeds.FEEDS_SUITE,
    pools.RETRIEVAL_POOL_SUITE,
    pools.RANKER_POOL_SUITE,
    models.ALS_SUITE,
    models.CONTENT_SUITE,
    models.TASTE_SUITE,
    models.INDEXES_SUITE,
    features.FEATURES_SUITE,
    models.RANKER_SUITE,
    lists.CANDIDATES_SUITE,
    lists.FALLBACK_SUITE,
    lists.RECOMMENDATIONS_SUITE,
    lists.SIMILAR_ITEMS_SUITE,
)


def own_suite(settings: Settings) -> Suite:
    """It may read any staged table."""
    tables = dict.fromkeys(table for suite in SUITES for table in suite.tables)
    return Suite(OWN_STAGE, own_rules(settings.gates), tuple(tables))


def suites_for(settings: Settings) -> tuple[Suite, ...]:
    return (*SUITES, own_suite(settings)) if settings.gates.own else SUITES
