"""Spares fitting a model again to the very same arrays."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_LAST_FITS: dict[Callable[..., Any], tuple[str, Any]] = {}


def recalled(fit: Callable[..., T], *arguments: Any) -> T:
    """`fit` must read nothing but its arguments. Only its last result is kept."""
    import joblib

    digest = joblib.hash(arguments, hash_name="sha1")
    if fit not in _LAST_FITS or _LAST_FITS[fit][0] != digest:
        _LAST_FITS[fit] = (digest, fit(*arguments))
    result: T = _LAST_FITS[fit][1]
    return result


def forget_fits() -> None:
    _LAST_FITS.clear()
