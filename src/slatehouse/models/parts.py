"""Results that are computed on first use, kept, and shared between configurations."""

import json
import shutil
import threading
from collections.abc import Callable
from copy import copy
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, get_type_hints, overload

import numpy as np
import polars as pl

from slatehouse.config.settings import Settings

T = TypeVar("T")

# These shape every part.
_COMMON_SETTINGS = ("timezone", "seed", "attribution", "training", "plugins")


class Parts:
    """Holds the values of a class's `@part` properties. `folder` holds those saved earlier."""

    def __init__(self, settings: Settings, folder: Path | None) -> None:
        self.settings = settings
        self.folder = folder
        self.values: dict[str, Any] = {}
        self.saved_with = settings
        self.lock = threading.RLock()

    def with_settings(self, settings: Settings) -> Self:
        """The same cutoff under other settings, reusing each part that they do not touch."""
        other = copy(self)
        other.settings = settings
        other.values = {
            name: value
            for name, value in self.values.items()
            if getattr(type(self), name).is_same_under(self.settings, settings)
        }
        return other

    def save(self, name: str) -> None:
        assert self.folder is not None
        _save(getattr(self, name), self.folder / name)


class Part(Generic[T]):
    def __init__(self, compute: Callable[[Any], T], sections: tuple[str, ...]) -> None:
        self._compute = compute
        self._sections = attrgetter(*_COMMON_SETTINGS, *sections)
        self._name = compute.__name__

    def is_same_under(self, settings: Settings, other: Settings) -> bool:
        return bool(self._sections(settings) == self._sections(other))

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: Parts, kind: type) -> T: ...
    def __get__(self, owner: Parts | None, kind: type) -> Any:
        if owner is None:
            return self
        with owner.lock:
            if self._name not in owner.values:
                owner.values[self._name] = self._load_or_compute(owner)
            return owner.values[self._name]

    def _load_or_compute(self, owner: Parts) -> T:
        saved = owner.folder / self._name if owner.folder else None
        if saved and saved.exists() and self.is_same_under(owner.saved_with, owner.settings):
            kind: type[T] = get_type_hints(self._compute)["return"]
            return load(kind, saved)
        return self._compute(owner)


def part(*sections: str) -> Callable[[Callable[[Any], T]], Part[T]]:
    """Declare a part with every section or setting that it, or any part it uses, depends on."""
    return lambda compute: Part(compute, sections)


def _save(value: Any, folder: Path) -> None:
    """Write a frame, or a dataclass of frames, arrays and JSON values. Nothing is pickled."""
    scratch = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    members = (
        {"rows": value}
        if isinstance(value, pl.DataFrame)
        else {field.name: getattr(value, field.name) for field in fields(value)}
    )
    scalars = {}
    for name, member in members.items():
        if isinstance(member, pl.DataFrame):
            member.write_ipc(scratch / f"{name}.arrow", compression="lz4")
        elif isinstance(member, np.ndarray):
            np.save(scratch / f"{name}.npy", member, allow_pickle=False)
        else:
            scalars[name] = member
    (scratch / "values.json").write_text(json.dumps(scalars))
    shutil.rmtree(folder, ignore_errors=True)
    scratch.rename(folder)


def load(kind: type[T], folder: Path) -> T:
    members = json.loads((folder / "values.json").read_bytes())
    members |= {path.stem: np.load(path) for path in folder.glob("*.npy")}
    members |= {path.stem: pl.read_ipc(path.read_bytes()) for path in folder.glob("*.arrow")}
    loaded: T = members["rows"] if kind is pl.DataFrame else kind(**members)
    return loaded
