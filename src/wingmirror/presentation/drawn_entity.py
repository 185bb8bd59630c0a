"""An entity as it is drawn, which is what a presentation's functions are given."""

from typing import Any

import numpy as np

from wingmirror.engine import Frame, Kind
from wingmirror.engine.sim.fields import Field
from wingmirror.vectors import heading_of


class DrawnEntity:
    """An entity's pose, speed and fields at the time that it is drawn in, in play or in a replay.

    Each replicated field is an attribute, as on the entity itself, but a reference is an id or -1.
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
        declared = self.spec.cls.declared
        if (field := declared.get(name)) is None or field.seen_by == "server":
            sent = (key for key, each in declared.items() if each.seen_by != "server")
            known = ", ".join(("id, kind, position, rotation, heading, speed", *sent))
            raise AttributeError(f"a drawn {self.kind} has no {name!r}: it has {known}")
        [value] = self._frame.fields_of(np.array([self._index]))(name).tolist()
        if not isinstance(field, Field):
            return tuple(value) if isinstance(value, list) else value
        return value if field.type is float else field.type(round(value))
