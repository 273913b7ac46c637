"""Figures that compare one result with another."""

from bisect import bisect_left

from uncertainties import ufloat

from barebench.model import Metric, Params, Result

USER_CODE = "measure/"


def ratio(numerator: Metric, denominator: Metric) -> Metric | None:
    """None where the denominator cannot be told from zero."""
    if not numerator.error or not denominator.error or denominator.value <= denominator.error:
        return None
    quotient = ufloat(numerator.value, numerator.error) / ufloat(
        denominator.value, denominator.error
    )
    return Metric(value=quotient.nominal_value, error=quotient.std_dev)


def add_ranks(results: list[Result]) -> None:
    """Ranks a user's candidates of equal parameters. Those too close to tell apart share a rank."""
    contests: dict[tuple[object, ...], list[Result]] = {}
    for result in results:
        if result.name.startswith(USER_CODE) and "cycles" in result.metrics:
            contests.setdefault(tuple(result.params.items()), []).append(result)
    for rivals in contests.values():
        if len(rivals) < 2:
            continue
        costs = [result.metrics["cycles"] for result in rivals]
        fastest = min(costs, key=lambda cost: cost.value)
        tops = sorted(cost.value + (cost.error or 0) for cost in costs)
        for result, cost in zip(rivals, costs, strict=True):
            clearly_faster = bisect_left(tops, cost.value - (cost.error or 0))
            result.metrics["rank"] = Metric(value=1 + clearly_faster)
            if relative := Metric(value=1) if cost is fastest else ratio(cost, fastest):
                result.metrics["times_fastest"] = relative


def add_gains(results: list[Result]) -> None:
    """Gives each result that names a baseline the baseline's cycles over its own."""

    def identity(name: str, params: Params) -> tuple[object, ...]:
        return name, *sorted(params.items())

    timed = {identity(r.name, r.params): r for r in results if "cycles" in r.metrics}
    for result in timed.values():
        baseline = timed.get(identity(result.name, result.params | result.baseline))
        if not baseline or baseline is result:
            continue
        if gain := ratio(baseline.metrics["cycles"], result.metrics["cycles"]):
            result.metrics["gain"] = gain
