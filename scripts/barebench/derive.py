"""Figures that compare one result with another."""

from uncertainties import ufloat

from barebench.model import Metric, Params, Result


def ratio(numerator: Metric, denominator: Metric) -> Metric | None:
    """None where the denominator cannot be told from zero."""
    if not numerator.error or not denominator.error or denominator.value <= denominator.error:
        return None
    quotient = ufloat(numerator.value, numerator.error) / ufloat(
        denominator.value, denominator.error
    )
    return Metric(value=quotient.nominal_value, error=quotient.std_dev)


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
