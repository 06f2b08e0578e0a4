"""The figures of statistics as people read them, on a page or at a terminal."""

_UNITS = ("d", 86400), ("h", 3600), ("min", 60), ("s", 1)
_NOTHING = "-"


def show_seconds(seconds: float | None) -> str:
    """Roughly, in one unit, as in "3.5 h" or "40 ms"."""
    if seconds is None:
        return _NOTHING
    fitting = (each for each in _UNITS if seconds >= each[1] * 0.995)
    unit, length = next(fitting, ("ms", 0.001) if seconds else ("s", 1))
    amount = seconds / length
    return f"{amount:,.0f} {unit}" if amount >= 10 else f"{amount:.2g} {unit}"


def show_cost(cost: float | None) -> str:
    """With no currency, which a worker does not record. One call can cost less than a cent."""
    if cost is None:
        return _NOTHING
    return f"{cost:.4f}" if 0 < cost < 0.1 else f"{cost:,.2f}"
