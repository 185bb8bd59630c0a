"""The bounding spheres of all that one snapshot knows, for whatever searches it by distance."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints
from wingmirror.engine.protocol.rows import CARRIER, DORMANT, KIND, OWNER, RowLayout
from wingmirror.engine.sim import prediction_set


class SphereTable(NamedTuple):
    """Columns in the order of `ids`. A rider has no sphere of its own, and is left out."""

    ids: Ints
    spheres: Floats
    kinds: Ints
    # As in a row: the id of the owner plus one, or 0.
    owners: Ints
    is_awake: NDArray[np.bool_]
    # Whether it has a body that is not fixed.
    is_movable: NDArray[np.bool_]

    @classmethod
    def of(cls, layout: RowLayout, ids: Ints, rows: Ints, states: Floats) -> Self:
        """Make the table of some entities, given rows and states that are by id."""
        ids = ids[rows[:, CARRIER][ids] == 0]
        kinds = rows[:, KIND][ids]
        spheres = prediction_set.spheres(states.take(ids, axis=0), layout.radii[kinds])
        owners, is_awake = rows[:, OWNER][ids], rows[:, DORMANT][ids] == 0
        return cls(ids, spheres, kinds, owners, is_awake, layout.is_movable[kinds])

    def find(self, number: int) -> int | None:
        """Return an entity's index, or None if it is not here."""
        index = int(self.ids.searchsorted(number))
        return index if index < len(self.ids) and self.ids[index] == number else None
