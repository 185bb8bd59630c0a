"""An entity as it is drawn, which is what a presentation's functions are given."""

from typing import Any

import numpy as np

from wingmirror.engine import Frame, Kind
from wingmirror.vectors import heading_of


class DrawnEntity:
    """An entity's pose, speed and fields at the time that it is drawn in, in play or in a replay.

    Each replicated field is an attribute, as it is on the entity itself.
    """

    __slots__ = ("_frame", "_index", "spec")

    def __init__(self, kind: Kind, frame: Frame, index: int) -> None:
        self.spec, self._frame, self._index = kind, frame, index

    @property
    def id(self) -> int:
        return int(self._frame.ids[self._index])

    @property
    def kind(self) -> str:
        return self.spec.name

    @property
    def position(self) -> tuple[float, ...]:
        return tuple(self._frame.poses[self._index, :3].tolist())

    @property
    def rotation(self) -> tuple[float, ...]:
        return tuple(self._frame.poses[self._index, 3:].tolist())

    @property
    def heading(self) -> float:
        return heading_of(self.rotation)

    @property
    def speed(self) -> float:
        return float(self._frame.speeds[self._index])

    def __getattr__(self, name: str) -> Any:
        if (field := self.spec.replicated.get(name)) is None:
            known = ", ".join(
                ("id, kind, position, rotation, heading, speed", *self.spec.replicated)
            )
            raise AttributeError(f"a drawn {self.kind} has no {name!r}: it has {known}")
        value = float(self._frame.fields_of(np.array([self._index]))(name)[0])
        return value if field.type is float else field.type(round(value))
