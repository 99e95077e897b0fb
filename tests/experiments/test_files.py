import json
import re

import numpy as np
import polars as pl
import pytest
from scipy import stats

from slatehouse.errors import UserError
from tests.experiments.support import slatehouse


@pytest.fixture
def units():
    random = np.random.default_rng(0)
    is_new, in_north = np.arange(2000) % 2 == 1, np.arange(2000) % 8 < 2
    before = random.normal(10, 2, 2000)
    return pl.DataFrame(
        {
            "user": np.arange(2000),
            "variant": np.where(is_new, "new", "control"),
            "before": before,
            "spend": before + random.normal(size=2000) + 2 * (is_new & in_north),
            "region": np.where(in_north, "north", "south"),
            "failed": random.random(2000) < np.where(is_new, 0.2, 0.02),
        }
    )


@pytest.fixture
def analyse(tmp_path):
    def printed(rows, *options):
        rows.write_csv(path := tmp_path / "units.csv")
        return slatehouse("experiment", "analyse", "--file", path, "--metric", "spend", *options)

    return printed


def test_the_r_science_values_are_reproduced(public_data):
    left_out = ["post.ama=TRUE", *(f"block.id=nonama.block{n}" for n in ("037", "058", "222"))]
    printed = slatehouse(
        *("experiment", "analyse", "--file", public_data / "rscience" / "threads.csv", "--json"),
        *("--variant", "TREAT", "--metric", "newcomer.comments"),
        *(f"--exclude={rule}" for rule in left_out),
    )
    (row,) = json.loads(printed)
    assert row["control_units"] + row["variant_units"] == 2190
    figures = [row[name] for name in ("variant_value", "control_value", "ci_low", "ci_high")]
    assert figures == pytest.approx([10.508, 6.172, -0.407, 9.079], abs=5e-4)
    assert row["p_value"] == pytest.approx(0.0732, abs=5e-5)
    assert row["decision"] == "no"


def test_a_significant_effect_ships_only_if_large_enough_and_harmless(units, analyse):
    assert "SHIP" in analyse(units, "--min-effect", 0.2)
    assert "significant, but below" in analyse(units, "--min-effect", "10%")
    assert "NO. A guardrail is broken: failed" in analyse(units, "--guardrail", "failed=0.05")
    assert "failed: holds" in analyse(units, "--guardrail", "failed=-0.05")
    assert "significantly worse" in analyse(units, "--lower-is-better")


def test_the_segment_that_moved_most_is_named(units, analyse):
    assert "region=north moved most of 2" in analyse(units, "--segment", "region")


def test_cuped_agrees_with_regression_and_keeps_units_with_no_history(units, analyse):
    design = np.column_stack([units["variant"] == "new", units["before"], np.ones(len(units))])
    (row,) = json.loads(analyse(units, "--before", "before", "--json"))
    assert row["effect"] == pytest.approx(np.linalg.lstsq(design, units["spend"])[0][0])
    some = units.with_columns(before=pl.when(pl.col("user") >= 500).then("before"))
    (other,) = json.loads(analyse(some, "--before", "before", "--json"))
    assert other["variant_units"] == 1000
    assert 0.3 < other["variance_cut"] < row["variance_cut"]


def test_many_variants_are_corrected_for(units, analyse):
    three = units.with_columns(variant=pl.Series(["control", "b", "c"] * 667)[:2000])
    arms = (three.filter(variant=arm)["spend"] for arm in ("b", "control"))
    welch = stats.ttest_ind(*arms, equal_var=False)
    row, _ = json.loads(analyse(three, "--json"))
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(welch.confidence_interval(0.975))


def test_a_lopsided_sample_voids_the_result_unless_it_was_planned(units, analyse):
    lopsided = units.filter((pl.col("variant") == "control") | (pl.col("user") < 1000))
    printed = analyse(lopsided)
    assert "FAILED: Sample ratio mismatch" in printed
    assert "INVALID" in printed
    assert "Effect" not in printed
    assert "SHIP" in analyse(lopsided, "--weight", "control=2")


def test_units_in_both_arms_are_left_out_and_many_void_the_result(units, analyse):
    def crossed(count):
        rows = pl.concat([units, units.head(count).with_columns(variant=pl.lit("new"))])
        return analyse(rows, "--unit", "user")

    assert "more than one arm: 5 (0.2%). They are left out" in crossed(10)
    assert "on 1,000 and 995 units" in crossed(10)
    assert "INVALID" in crossed(200)


def test_repeating_rows_of_a_unit_adds_no_certainty(units, analyse):
    (once,), (thrice,) = (
        json.loads(analyse(pl.concat([units] * n), "--unit", "user", "--json")) for n in (1, 3)
    )
    assert thrice["ci_low"] == pytest.approx(once["ci_low"])


def test_an_unfinished_file_gets_a_wider_interval(units, analyse):
    (final,), (early,) = (json.loads(analyse(units, "--progress", p, "--json")) for p in (1, 0.5))
    assert early["is_sequential"]
    assert early["ci_low"] < final["ci_low"] - 0.1


def test_a_spreadsheets_file_gives_the_same_result(units, analyse, tmp_path):
    saved = tmp_path / "saved.csv"
    units.rename({"spend": "Spend "}).write_csv(
        saved, separator=";", decimal_comma=True, include_bom=True, line_terminator="\r\n"
    )
    printed = slatehouse("experiment", "analyse", "--file", saved, "--metric", "spend")
    assert printed.splitlines()[1:] == analyse(units).splitlines()[1:]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spend": pl.lit("lots")}, "such as 'lots'"),
        ({"spend": pl.when(pl.col("user") > 2).then("spend")}, "blank in 3 of 2,000 rows"),
        ({"variant": pl.lit("new")}, "must have 2 to 20 values"),
        ({"variant": "region"}, "Say with --control"),
    ],
)
def test_a_bad_file_names_the_cause(units, analyse, change, message):
    with pytest.raises(UserError, match=re.escape(message)):
        analyse(units.with_columns(**change))


def test_a_files_text_stays_text_and_can_be_saved(units, analyse, tmp_path):
    (tmp_path / "slatehouse.toml").touch()
    odd = "x'\x1b[31m<b>"
    rows = units.with_columns(pl.col("variant").replace("new", odd))
    assert "\x1b" not in analyse(rows, "--save-as", "offline", "--project", tmp_path)
    query = "select experiment, variant, decision from experiment_results"
    (row,) = json.loads(slatehouse("sql", query, "--json", "--project", tmp_path))
    assert row == {"experiment": "offline", "variant": odd, "decision": "ship"}
    with pytest.raises(UserError, match="--save-as"):
        analyse(rows, "--save-as", "../up", "--project", tmp_path)
