"""Prints the tables of docs/experiments.md. Run with `python -m benchmarks.experiments`."""

from scipy.stats import norm

from benchmarks.experiments import error_rates, interleaving
from benchmarks.experiments.error_rates import ALPHA
from slatehouse.experiments.sizes import units_for_rate

TESTS = 10_000


def table(heading, *rows):
    for cells in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def sample_sizes(baseline=0.10, effect=0.01):
    null, other = (rate * (1 - rate) for rate in (baseline, baseline + effect))
    spread = norm.isf(ALPHA / 2) * (2 * null) ** 0.5 + norm.ppf(0.8) * (null + other) ** 0.5
    sizes = {
        "Pooled (`experiment plan`)": units_for_rate(baseline, effect, ALPHA, 0.8),
        "Baseline's variance under the null": round((spread / effect) ** 2),
    }
    table(
        ["Formula", "Users an arm", "Simulated power"],
        *(
            [name, f"{units:,}", f"{error_rates.power(units, baseline, effect, TESTS):.1%}"]
            for name, units in sizes.items()
        ),
    )


def false_positives():
    ratio, mean = (error_rates.false_positives(TESTS, 2000, per) for per in ("impression", "user"))
    table(
        ["How it is read", "Clicks per impression", "Clicks per user"],
        *([name, f"{ratio[name]:.2%}", f"{mean[name]:.2%}"] for name in ratio),
    )


def cuped():
    table(
        ["Correlation", "Its square", "Cut in the estimates' variance", "Cut reported"],
        *(
            [f"{r}", *(f"{cut:.3f}" for cut in (r**2, *error_rates.variance_cut(r, TESTS, 500)))]
            for r in (0.3, 0.6, 0.9)
        ),
    )


def team_draft():
    contests = [interleaving.Contest.draw(20_000, noise) for noise in (0.9, 0.8, 0.6)]
    share, rate = interleaving.under_random_clicks(contests[-1], TESTS, 500)
    print(f"Random clicks: {share:.2%} prefer the variant; {rate:.2%} of tests significant.\n")
    rows = []
    for contest in contests:
        needed = interleaving.users_needed(contest, tests=400)
        cells = [f"{users:,} ({power:.0%})" for users, power in needed.values()]
        ab, with_cuped, drafted = (users for users, _ in needed.values())
        fewer = f"{ab / drafted:.1f}, {with_cuped / drafted:.1f}"
        rows.append([f"{contest.true_lift:.1%}", *cells, fewer])
    table(["True lift in clicks", *needed, "Times fewer"], *rows)


if __name__ == "__main__":
    sample_sizes()
    false_positives()
    cuped()
    team_draft()
