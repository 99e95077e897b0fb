import math

import pytest

from slatehouse.config.loading import load_settings
from slatehouse.errors import UserError


def load(tmp_path, text="", overrides=()):
    (tmp_path / "slatehouse.toml").write_text(text)
    return load_settings(tmp_path / "slatehouse.toml", overrides)


def test_overrides_win_and_are_typed(tmp_path):
    settings = load(tmp_path, "[lists]\nsize = 5", ["lists.size=7", "timezone=Europe/Paris"])
    assert (settings.lists.size, settings.timezone) == (7, "Europe/Paris")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("lists.sise=3", "Did you mean lists.size"),
        ("list.size=3", "Did you mean lists.size"),
        ("lists.size=0", "lists.size"),
        ("lists.size", "section.key=value"),
        ("timezone=Mars", "not a time zone"),
        ("sources.als=500", "the limit is 500"),
        ("exploration.share=nan", "exploration.share"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, override, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, overrides=[override])


def test_alpha_and_half_life_say_the_same_thing(tmp_path):
    half_life = math.log(0.5) / math.log(1 - 0.3)
    settings = load(tmp_path, overrides=[f"profiles.half_life_items={half_life}"])
    assert settings.profiles.newest_weight == pytest.approx(0.3)
    with pytest.raises(UserError, match="not both"):
        load(tmp_path, "[profiles]\nalpha = 0.3\nhalf_life_items = 2")
