"""Running the checks as Great Expectations suites, one for each scope."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import pandas as pd

from sabatier.data.gate.checks import Check
from sabatier.data.gate.results import ACCEPTED, FAILED, NOT_CHECKED, PASSED


def run_suites(
    checks: list[Check], accepted: Collection[str]
) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """A finding for each check, and the result of each suite."""
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("gate").add_dataframe_asset("measurements")
    definition = asset.add_batch_definition_whole_dataframe("all")

    # An expectation that meets no value passes, so such a check is never handed over.
    status = [NOT_CHECKED] * len(checks)
    scopes: dict[str, dict[str, int]] = defaultdict(dict)
    for at, check in enumerate(checks):
        if pd.notna(check.values).any():
            scopes[check.scope][f"{check.name} {at}"] = at
    results = []
    for scope, columns in scopes.items():
        frame = pd.DataFrame({name: _column(checks[at]) for name, at in columns.items()})
        expectations = [_expectation(name, checks[at]) for name, at in columns.items()]
        outcome = definition.get_batch({"dataframe": frame}).validate(
            gx.ExpectationSuite(scope, expectations=expectations), result_format="BASIC"
        )
        for result in outcome.results:
            assert result.expectation_config is not None
            at = columns[result.expectation_config.kwargs["column"]]
            failure = ACCEPTED if checks[at].name in accepted else FAILED
            status[at] = PASSED if result.success else failure
        described = outcome.describe_dict()
        in_order = sorted(described["expectations"], key=lambda e: columns[e["kwargs"]["column"]])
        results.append({"suite": scope, "success": outcome.success, "expectations": in_order})
    findings = [
        (check.scope, check.name, state, check.evidence, check.mend if state == FAILED else "")
        for check, state in zip(checks, status, strict=True)
    ]
    return pd.DataFrame(findings, columns=["scope", "check", "status", "evidence", "mend"]), results


def _column(check: Check) -> pd.Series:
    values = pd.Series(check.values).dropna()
    return (values.drop_duplicates() if check.statistic == "distinct" else values).reset_index(
        drop=True
    )


def _expectation(column: str, check: Check) -> Any:
    from great_expectations import expectations

    bounds: dict[str, Any] = {"column": column, "min_value": check.low, "max_value": check.high}
    if check.statistic == "median":
        return expectations.ExpectColumnMedianToBeBetween(**bounds)
    if check.statistic == "distinct":
        return expectations.ExpectColumnUniqueValueCountToBeBetween(**bounds)
    return expectations.ExpectColumnValuesToBeBetween(**bounds, mostly=check.mostly)
