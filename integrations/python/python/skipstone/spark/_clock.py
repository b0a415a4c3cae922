"""Conditions on the current time, which prove nothing: Spark reads the clock again whenever a DataFrame is run."""

import re
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession

from ._translate import kind

TYPED_CLOCK = re.compile(r"""\b(date|timestamp\w*)\s*r?['"]\s*(now|today|tomorrow|yesterday)\b""", re.IGNORECASE)


def is_parsed_by_clock(predicate: str | Column) -> bool:
    """A literal such as DATE 'today' is a plain constant once it is parsed, and may be another the next time."""
    return TYPED_CLOCK.search(str(predicate)) is not None


def timeless_plan(spark: SparkSession, frame: DataFrame) -> Any:
    """The optimised plan below any projections, without those parts of its AND that depend on when it runs.

    It is None if they cannot be taken out.
    """
    jvm: Any = spark._jvm
    catalyst, execution = jvm.org.apache.spark.sql.catalyst, frame._jdf.queryExecution()
    rules, current_like = catalyst.optimizer, catalyst.trees.TreePattern.CURRENT_LIKE()

    def reads_clock(plan: Any) -> bool:
        plan = rules.ReplaceExpressions.apply(plan)
        changed = (rule.apply(plan) for rule in [rules.ComputeCurrentTime, rules.SpecialDatetimeValues])
        return plan.containsPattern(current_like) or not all(map(plan.fastEquals, changed))

    plan = execution.analyzed()
    if not reads_clock(plan):
        return below_projections(execution.optimizedPlan())
    plan = below_projections(plan)
    if kind(plan) != "Filter" or reads_clock(plan.child()):
        return None
    parts, timeless = [plan.condition()], plan.child()
    for part in parts:
        if kind(part) == "And":
            parts += [part.left(), part.right()]
        elif not reads_clock(filtered := catalyst.plans.logical.Filter(part, timeless)):
            timeless = filtered
    return below_projections(spark._jsparkSession.sessionState().optimizer().execute(timeless))


def below_projections(plan: Any) -> Any:
    while kind(plan) == "Project":
        plan = plan.child()
    return plan
