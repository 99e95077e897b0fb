import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from benchmarks.experiments import error_rates
from slatehouse.errors import UserError
from slatehouse.experiments.decision import Gain, decide, judge_guardrail
from slatehouse.experiments.estimates import Observed, difference, preference
from slatehouse.experiments.looks import MIXTURE_RATIO, Look
from slatehouse.experiments.sizes import units_for_mean, units_for_rate
from tests.experiments.support import slatehouse


def test_the_plan_for_a_rate_needs_no_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = ("experiment", "plan", "--baseline", 0.10, "--daily-units", 3000, "--effect")
    printed = slatehouse(*plan, 0.01)
    assert printed.startswith("14,751 units in each arm")
    assert "10 days" in printed
    assert slatehouse(*plan, "10%") == printed


@pytest.mark.parametrize(
    ("baseline", "effect"), [(10, 1), (0.1, 0), (0.95, 0.1), ("nan", 0.1), (0.1, "inf")]
)
def test_impossible_rates_are_refused(baseline, effect):
    with pytest.raises(UserError):
        slatehouse("experiment", "plan", "--baseline", baseline, "--effect", effect)


def test_the_planned_size_has_its_power():
    units = units_for_rate(0.10, 0.01, 0.05, 0.8)
    assert error_rates.power(units, 0.10, 0.01, tests=1000) == pytest.approx(0.8, abs=0.04)


def test_the_size_for_a_mean_is_the_textbook_one():
    assert units_for_mean(3, 0.1, 0.05, 0.8) == pytest.approx(2 * (2.8016 * 30) ** 2, rel=1e-3)


def test_a_mean_is_compared_as_by_welch():
    random = np.random.default_rng(0)
    variant, control = random.normal(1, 3, 12), random.normal(0, 1, 30)
    found, look = difference(Observed.of(variant), Observed.of(control)), Look(0.05)
    figures = found.standard_error, found.degrees_of_freedom
    welch = stats.ttest_ind(variant, control, equal_var=False)
    assert look.p_value(found.effect, *figures) == pytest.approx(welch.pvalue)
    assert found.effect + look.half_width(*figures) == pytest.approx(welch.confidence_interval()[1])


def test_the_error_of_a_ratio_agrees_with_a_bootstrap_over_units():
    random = np.random.default_rng(0)
    counts = 1.0 + random.poisson(random.lognormal(1, 1, (2, 1500)))
    totals = random.binomial(counts.astype(int), random.beta(2, 8, counts.shape)) * 1.0
    found = difference(*map(Observed, totals, counts))
    draws = random.integers(1500, size=(2000, 1500))
    ratios = totals[:, draws].sum(axis=2) / counts[:, draws].sum(axis=2)
    assert found.effect == pytest.approx(np.subtract(*totals.sum(axis=1) / counts.sum(axis=1)))
    assert found.standard_error == pytest.approx(np.std(ratios[0] - ratios[1]), rel=0.06)


def test_cuped_cuts_variance_by_the_squared_correlation():
    assert error_rates.variance_cut(0.7, 1000, 300) == pytest.approx((0.49, 0.49), abs=0.05)


def test_false_positives_hold_under_sequential_looks_and_not_under_naive_ones():
    rates = error_rates.false_positives(400, 600, "impression")
    assert 0.02 < rates["Once, at the horizon"] < 0.08
    assert rates["Daily, sequential intervals"] <= 0.05
    assert rates["Daily, fixed intervals (naive peeking)"] > 0.12


def test_the_sequential_p_value_inverts_the_mixed_likelihood_ratio():
    prior = stats.norm(scale=math.sqrt(MIXTURE_RATIO * 0.5))
    mixed, _ = integrate.quad(lambda true: stats.norm.pdf(3 - true) * prior.pdf(true), -30, 30)
    look = Look(0.05, progress=0.5, is_sequential=True)
    assert look.p_value(3.0, 1.0, math.inf) == pytest.approx(stats.norm.pdf(3) / mixed)


@given(st.floats(0.01, 1), st.booleans(), st.integers(5, 500), st.integers(1, 20))
def test_an_interval_reaches_zero_exactly_at_alpha(progress, is_sequential, freedom, tests):
    look = Look(0.05, progress, is_sequential)
    edge = look.half_width(2.0, freedom, tests)
    assert look.p_value(edge, 2.0, freedom, tests) == pytest.approx(0.05)


def test_a_preference_counts_each_unit_once_and_leaves_out_ties():
    found = preference(np.array([1] * 120 + [-50] * 80 + [0] * 300))
    assert found.effect == pytest.approx(0.1)
    p_value = Look(0.05).p_value(found.effect, found.standard_error, math.inf)
    assert p_value == pytest.approx(stats.chisquare([120, 80]).pvalue)


@pytest.mark.parametrize(
    ("interval", "guardrail", "at_the_horizon", "before_it"),
    [
        ((2, 3, 4), "holds", "ship", "ship"),
        ((0.5, 1.5, 2.5), "holds", "ship", "wait"),
        ((0.2, 0.7, 1.2), "holds", "no", "wait"),
        ((0.2, 0.4, 0.6), "holds", "no", "no"),
        ((-1, 2, 5), "holds", "no", "wait"),
        ((-3, -2, -1), "holds", "no", "no"),
        ((2, 3, 4), "broken", "no", "no"),
        ((2, 3, 4), "unproven", "no", "wait"),
    ],
)
def test_decisions(interval, guardrail, at_the_horizon, before_it):
    gain, guardrails = Gain(*interval, threshold=1), {"latency": guardrail}
    assert decide(gain, guardrails, is_over=True)[0] == at_the_horizon
    assert decide(gain, guardrails, is_over=False)[0] == before_it


def test_a_guardrail_holds_only_if_its_margin_is_ruled_out():
    intervals = [(-0.9, -0.5, -0.1), (-3, 0, 3), (-3, -2, -1.1)]
    statuses = [judge_guardrail(Gain(*interval, threshold=1)) for interval in intervals]
    assert statuses == ["holds", "unproven", "broken"]
