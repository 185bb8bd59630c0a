"""Maps each kind of entity to its model, and to the category that says how it is animated."""

from collections.abc import Callable
from enum import IntEnum

from wingmirror.city.game import CITY
from wingmirror.city.presentation.models import fittings, items
from wingmirror.city.presentation.models.figures import dog_model, person_model
from wingmirror.city.presentation.models.pieces import piece_model
from wingmirror.city.presentation.models.vehicles import vehicle_model
from wingmirror.city.rules.people.person import PERSON, Person
from wingmirror.city.rules.pieces import PIECE_KINDS
from wingmirror.city.rules.vehicles.vehicle import Vehicle, model_spec_of
from wingmirror.engine import Kind
from wingmirror.viewer.render.models import Model


class ModelCategory(IntEnum):
    PLAIN = 0
    VEHICLE = 1
    FIGURE = 2
    PIECE = 3
    DOOR = 4
    CAMERA = 5
    CONTAINER = 6
    PILE = 7
    ROCKET = 8
    UNSEEN = 9


_CITY_KINDS: dict[str, tuple[ModelCategory, Callable[[], Model]]] = {
    "door": (ModelCategory.DOOR, fittings.door_model),
    "camera": (ModelCategory.CAMERA, fittings.camera_model),
    "terminal": (ModelCategory.PLAIN, fittings.terminal_model),
    "container": (ModelCategory.CONTAINER, fittings.container_model),
    "safe": (ModelCategory.CONTAINER, fittings.safe_model),
    "pile": (ModelCategory.PILE, items.pile_model),
    "nail_strip": (ModelCategory.PLAIN, lambda: items.nail_strip_model(CITY.kind("nail_strip"))),
    "rocket": (ModelCategory.ROCKET, items.rocket_model),
    "blast": (ModelCategory.UNSEEN, items.rocket_model),
}


def model_for(kind: Kind) -> tuple[ModelCategory, Model] | None:
    """Return a kind's category and model, or None if the city has none for it.

    The name alone is not enough, because another game's own "car" or "door" is not the city's.
    """
    if issubclass(kind.cls, Vehicle):
        return ModelCategory.VEHICLE, vehicle_model(model_spec_of(kind))
    if issubclass(kind.cls, Person) and (kind.solid is PERSON.solid or kind.name == "dog"):
        return ModelCategory.FIGURE, dog_model() if kind.name == "dog" else person_model()
    if kind is PIECE_KINDS.get(kind.name):
        return ModelCategory.PIECE, piece_model(kind.name)
    if kind in CITY.kinds and kind.name in _CITY_KINDS:
        category, model = _CITY_KINDS[kind.name]
        return category, model()
    return None
