"""The errors that are meant to be read by a person."""

from numbers import Real


class WingmirrorError(Exception):
    """A problem that the user can fix. The message is one line: the cause, then the fix."""


class ProtocolError(WingmirrorError):
    """The other end of a connection sent something that the protocol does not allow."""


def check_number(what: str, value: object, low: float, high: float, unit: str) -> float:
    """Return a value as a float, or raise `WingmirrorError` unless it is a number in the range."""
    if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
        return float(value)
    limits = f"from {round(low, 3):,.10g} to {round(high, 3):,.10g}"
    raise WingmirrorError(f"{what} cannot be {value!r}: give {unit}, {limits}")
