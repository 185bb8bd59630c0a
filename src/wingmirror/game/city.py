"""The city as a game for the engine: its kinds, and its systems in the order that they run."""

from wingmirror.game import boarding, injuries, parking, people, pieces, players, rescue, vehicles
from wingmirror.game.ambient import life
from wingmirror.game.builds import BUILDS
from wingmirror.game.input import Input
from wingmirror.level import packing
from wingmirror.level.solids import geometry_of
from wingmirror.world.entity import Mode
from wingmirror.world.game import Game, System
from wingmirror.world.world import World


def _populate(world: World) -> None:
    parking.park_vehicles(world)
    life.populate(world)


CITY = Game(
    name="city",
    kinds=(
        *map(vehicles.vehicle_kind, BUILDS.values()),
        people.PERSON,
        people.DOG,
        *pieces.PIECE_KINDS.values(),
    ),
    before_physics=(
        System(boarding.release_controls, predicted=False),
        System(vehicles.drive, predicted=True),
        System(people.walk, predicted=True),
        System(pieces.knock_pieces_loose, predicted=True),
    ),
    after_physics=(
        System(vehicles.report_crashes, predicted=True),
        System(injuries.knock_down_and_recover, predicted=True),
        System(injuries.respawn_players, predicted=False),
        System(boarding.move_riders, predicted=False),
        System(pieces.replant_pieces, predicted=False),
        System(rescue.rescue_the_fallen, predicted=False),
        System(life.live, predicted=False),
    ),
    input=Input,
    controlled=players.controlled,
    apply_input=players.apply_input,
    geometry=geometry_of,
    pack_level=packing.pack,
    unpack_level=packing.unpack,
    populate=_populate,
    join=players.join,
)


def count_vehicles(world: World) -> tuple[int, int]:
    """How many are awake, and how many dormant."""
    modes = [world[n].mode for n in world if isinstance(world[n], vehicles.Vehicle)]
    dormant = modes.count(Mode.DORMANT)
    return len(modes) - dormant, dormant
