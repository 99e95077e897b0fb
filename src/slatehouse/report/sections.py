"""What each section of the page shows, from the lake's tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from slatehouse.config.evaluation import Evaluation
from slatehouse.evaluation import summary
from slatehouse.evaluation.comparisons import BETTER, WORSE
from slatehouse.evaluation.metrics import METRICS, Measure, primary_measure
from slatehouse.evaluation.segments import segment_order
from slatehouse.lake.cutoff import Known
from slatehouse.lake.database import Database
from slatehouse.lake.records import ReleaseRecord
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.release import RECOMMENDATIONS, RETRIEVAL_POOL
from slatehouse.report import charts

SAMPLE_LENGTH = 8

Section = dict[str, Any]


@dataclass
class Sections:
    """The template reads these. One that has nothing to show is empty."""

    lake: Lake
    record: ReleaseRecord

    @cached_property
    def _database(self) -> Database:
        evaluated = ["eval_metrics", "eval_comparisons", "eval_funnel", "eval_ann", "eval_periods"]
        return self.lake.open([*evaluated, "stage_timings", "sweep_summary"])

    def _rows(self, table: str) -> pl.DataFrame:
        return self._database.select(f"from {table} where cutoff = $at", at=self.record.cutoff)

    @cached_property
    def period(self) -> Section:
        return next(self._rows("eval_periods").iter_rows(named=True), {})

    @cached_property
    def config(self) -> Evaluation:
        """The settings under which the release was evaluated."""
        if not self.period:
            return self.lake.settings.evaluation
        return Evaluation.model_validate_json(self.period["settings"])

    @cached_property
    def metrics(self) -> pl.DataFrame:
        return self._rows("eval_metrics").sort(pl.col("config") != "main", "config")

    @cached_property
    def _comparisons(self) -> pl.DataFrame:
        return self._rows("eval_comparisons").filter(config="main")

    @cached_property
    def _against_yardstick(self) -> pl.DataFrame:
        return summary.against_yardstick(self._comparisons)

    @property
    def primary(self) -> str:
        metric, k = primary_measure(self.config)
        row = {"metric": metric, "k": k, "protocol": self.config.primary_protocol}
        return summary.measure_of(row)

    @cached_property
    def verdict(self) -> Section:
        if self._comparisons.is_empty():
            return {}
        overall = self._comparisons.filter("is_primary", segment="all")
        flags = summary.flag_sentences(self._against_yardstick)
        every_flag = summary.flag_sentences(self._rows("eval_comparisons"))
        return {
            "sentence": summary.standing(overall),
            "baseline": self._against_yardstick["baseline"][0],
            "rows": summary.headlines(self._against_yardstick, self.config.primary_k).to_dicts(),
            "flags": flags,
            "other_flags": [flag for flag in every_flag if flag not in flags],
        }

    @cached_property
    def matrices(self) -> list[Section]:
        """For each protocol, a row for each metric and k with a cell for each configuration."""
        overall = self.metrics.filter(segment="all")
        return [
            {"protocol": protocol, "n": rows.filter(metric="ndcg")["n"][0]}
            | self._grid(rows.sort(pl.col("metric").cast(pl.Enum(list(METRICS))), "k"))
            for protocol in summary.PLACES
            if len(rows := overall.filter(protocol=protocol))
        ]

    @cached_property
    def segments(self) -> Section:
        rows = _in_segment_order(self.metrics.filter("is_primary"))
        if rows.is_empty():
            return {}
        compared = _in_segment_order(self._against_yardstick.filter("is_primary"))
        if compared.is_empty():
            return self._grid(rows)
        title = f"main less {compared['baseline'][0]}, with 95% interval"
        named = compared.with_columns(name=pl.format("{} ({})", "segment", "n"))
        return self._grid(rows) | {"chart": charts.differences(named, "name", title, 560)}

    def _grid(self, rows: pl.DataFrame) -> Section:
        key = ["protocol", "segment", "metric", "k"]
        # Another system's lists are compared with main, not main with them.
        turned = self._rows("eval_comparisons").filter(baseline="main")
        opposite = pl.col("verdict").replace({BETTER: WORSE, WORSE: BETTER})
        verdicts = pl.concat(
            [
                self._comparisons.select(*key, "verdict", config="baseline"),
                turned.select(*key, opposite, "config"),
            ]
        )
        cells = rows.join(
            verdicts, on=[*key, "config"], how="left", nulls_equal=True, maintain_order="left"
        )
        configs = [
            c for c in self.metrics["config"].unique(maintain_order=True) if c in rows["config"]
        ]
        lines = [
            line.row(0, named=True)
            | {
                "label": Measure(line["metric"][0], line["k"][0]).label,
                "cells": line.rows_by_key("config", named=True, unique=True),
            }
            for line in cells.partition_by(key)
        ]
        return {"configs": configs, "lines": lines}

    @cached_property
    def funnel(self) -> Section:
        rows = self._rows("eval_funnel")
        if rows.is_empty():
            return {}
        stages = rows.drop_nulls("step").sort("step")
        return {
            "chart": charts.bars(stages, "stage", "recall", "Recall left after the stage", ".1%"),
            "worst": stages.sort("lost", "step").row(-1, named=True),
            "sources": rows.drop_nulls("source").sort("recall", descending=True).to_dicts(),
        }

    @cached_property
    def frontiers(self) -> list[charts.Chart]:
        overall = self.metrics.filter(segment="all", protocol=self.config.primary_protocol)
        drawn: list[charts.Chart] = []
        for measure in (Measure(name, self.config.primary_k) for name in ("coverage", "novelty")):
            other = overall.filter(metric=measure.metric, k=measure.k).select("config", x="value")
            points = overall.filter("is_primary").join(other, on="config", maintain_order="left")
            if len(points):
                drawn.append(charts.scatter(points, measure.label, self.primary))
        return drawn

    @cached_property
    def search_efforts(self) -> list[charts.Chart]:
        rows = self._rows("eval_ann").drop_nulls("probes").sort("probes")
        if rows.is_empty():
            return []
        titles = {
            "recall": "Index recall",
            "ndcg": Measure("ndcg", rows["k"][0]).label,
            "seconds": "Seconds for 1,000 queries",
        }
        return [charts.effort_curve(rows, "probes", y, "Probes", t, 240) for y, t in titles.items()]

    @cached_property
    def sweeps(self) -> list[Section]:
        described = []
        for rows in self._database.frame("report/sweep_frontiers").partition_by("name"):
            first = rows.row(0, named=True)
            x = "diversity" if "selection.diversity" in first["winner"] else "coverage"
            points = rows.drop_nulls("place").select(
                x=x, y="confirm_value", label=pl.col("config").str.replace_all(r"\S+=", "")
            )
            chart = charts.path(points, METRICS[x].label, summary.measure_of(first), 330)
            described.append(first | {"rows": rows.to_dicts(), "chart": chart})
        return described

    @cached_property
    def timings(self) -> charts.Chart | None:
        rows = self._database.frame("report/stage_seconds", release_id=self.record.release_id)
        return charts.bars(rows, "stage", "seconds", "Seconds", ".1f", 520) if len(rows) else None

    @cached_property
    def samples(self) -> list[Section]:
        database = Known(self.lake, self.record.cutoff).database
        for table in (RECOMMENDATIONS, RETRIEVAL_POOL):
            database.mount(table, self.lake.files(table, self.record.release_id))
        entries = database.frame("report/sample_lists", length=SAMPLE_LENGTH)
        return [
            {
                "history_length": rows["history_length"][0],
                "history": rows.filter(part="history").to_dicts(),
                "list": rows.filter(part="list").to_dicts(),
            }
            for rows in entries.partition_by("history_length")
        ]


def _in_segment_order(rows: pl.DataFrame) -> pl.DataFrame:
    order = pl.Enum(sorted(set(rows["segment"]), key=segment_order))
    return rows.sort(pl.col("segment").cast(order), maintain_order=True)
