"""Made-up text from which an item's topics can be inferred, though not perfectly."""

from itertools import product

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, Ints

WORDS_PER_TOPIC = 40
COMMON_WORDS = 400
TITLE_WORDS = 4
TEXT_WORDS = 16
TOPICS_PER_CATEGORY = 3

_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]


def describe_items(
    topics: Ints, main_topic_share: Floats, topic_word_share: float, random: np.random.Generator
) -> pl.DataFrame:
    """A title, text and category for items that each mix two topics."""
    vocabulary_size = COMMON_WORDS + (topics.max() + 1) * WORDS_PER_TOPIC
    vocabulary = pl.Series(
        ["".join(syllables) for syllables in random.choice(_SYLLABLES, (vocabulary_size, 3))]
    )
    shape = (len(topics), TITLE_WORDS + TEXT_WORDS)
    topic = np.where(random.random(shape) < main_topic_share[:, None], topics[:, :1], topics[:, 1:])
    words = np.where(
        random.random(shape) < topic_word_share,
        COMMON_WORDS + topic * WORDS_PER_TOPIC + random.integers(WORDS_PER_TOPIC, size=shape),
        random.integers(COMMON_WORDS, size=shape),
    )
    columns = [pl.lit(vocabulary.gather(column)) for column in words.T]
    return pl.select(
        title=pl.concat_str(columns[:TITLE_WORDS], separator=" ").str.to_titlecase(),
        text=pl.concat_str(columns[TITLE_WORDS:], separator=" "),
        category=pl.format("section-{}", pl.lit(pl.Series(topics[:, 0] // TOPICS_PER_CATEGORY))),
    )
