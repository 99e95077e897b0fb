"""Each user's clicks and exposures around a few landmarks in content space.

One taste vector cannot say that a user likes two far-apart topics and nothing between them.
"""

from dataclasses import dataclass

import faiss
import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import softmax

from slatehouse.arrays import Floats, Ints
from slatehouse.models.history import Exposures
from slatehouse.models.taste import Taste

LANDMARKS = 48
MEMBERSHIP_SHARPNESS = 10
PRIOR_CLICKS = 0.7
PRIOR_EXPOSURES = 4.0


@dataclass(frozen=True)
class Topics:
    closeness: Floats
    """How much an item counts as evidence about each landmark."""
    membership: Floats
    """How much each landmark speaks for an item; rows sum to 1."""


def find_topics(content: Floats, seed: int) -> Topics:
    described = content[content.any(axis=1)]
    if len(described) == 0:
        return Topics(*np.ones((2, len(content), 1), np.float32))
    clusters = faiss.Kmeans(
        content.shape[1],
        min(LANDMARKS, len(described)),
        niter=10,
        spherical=True,
        seed=seed,
        min_points_per_centroid=1,
    )
    clusters.train(described)
    cosines = content @ clusters.centroids.T
    return Topics(np.maximum(cosines, 0) ** 2, softmax(MEMBERSHIP_SHARPNESS * cosines, axis=1))


@dataclass(frozen=True)
class TopicCounts:
    """Matrices with a row for each user and a column for each item."""

    topics: Topics
    clicks: csr_matrix
    expected_clicks: csr_matrix
    """Had the user liked each item as much as everyone else does."""
    exposures: csr_matrix
    usual_exposure: Floats

    @classmethod
    def of(cls, topics: Topics, shown: Exposures, taste: Taste, born_days: Floats) -> "TopicCounts":
        shape = (len(taste.users), len(born_days))
        starts = np.searchsorted(shown.users, np.arange(shape[0] + 1))
        # The anonymous visitor is many people, and has no taste.
        starts[-1] = starts[-2]

        def by_user(values: Floats) -> csr_matrix:
            return csr_matrix((values.astype(np.float32), shown.items, starts), shape=shape)

        clicks = shown.weights * shown.is_chosen
        appeal = taste.item_bias[shown.items] + taste.effect_of_age(
            shown.days - born_days[shown.items]
        )
        expected = taste.expected_clicks(shown) * np.exp(appeal)
        expected *= clicks.sum() / max(expected.sum(), 1e-9)
        shares = np.bincount(shown.items, minlength=shape[1]) / max(len(shown.items), 1)
        usual = (shares @ topics.closeness).astype(np.float32)
        return cls(topics, by_user(clicks), by_user(expected), by_user(shown.weights), usual)

    def lifts(self, users: Ints) -> tuple[Floats, Floats]:
        """By landmark, against the average user: click rate, and how often it was shown."""
        clicks, expected, exposures = (
            matrix[users] for matrix in (self.clicks, self.expected_clicks, self.exposures)
        )
        closeness = self.topics.closeness
        usual = np.asarray(exposures.sum(axis=1)) * self.usual_exposure
        return (
            (clicks @ closeness + PRIOR_CLICKS) / (expected @ closeness + PRIOR_CLICKS),
            (exposures @ closeness + PRIOR_EXPOSURES) / (usual + PRIOR_EXPOSURES),
        )
