"""The city as a game for the engine: its kinds, and its systems in the order that they run."""

from wingmirror.engine import Game, Levels, Mode, System, World
from wingmirror.game import (
    boarding,
    driving,
    injuries,
    parking,
    people,
    pieces,
    players,
    rescue,
    social,
    vehicles,
)
from wingmirror.game.ambient import life
from wingmirror.game.builds import BUILDS
from wingmirror.game.input import Input
from wingmirror.level import Level, packing
from wingmirror.level.solids import geometry_of


def _populate(world: World) -> None:
    parking.park_vehicles(world)
    life.populate(world)


LEVELS = Levels(
    default=Level.city,
    geometry=geometry_of,
    pack=packing.pack,
    unpack=packing.unpack,
    load=Level.load,
)

CITY = Game(
    name="city",
    kinds=(
        *map(vehicles.vehicle_kind, BUILDS),
        people.PERSON,
        people.DOG,
        *pieces.PIECE_KINDS.values(),
    ),
    before_physics=(
        System(boarding.release_controls, predicted=False),
        System(driving.drive, predicted=True),
        System(people.walk, predicted=True),
        System(pieces.knock_pieces_loose, predicted=True),
    ),
    after_physics=(
        System(driving.report_crashes, predicted=True),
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
    level=LEVELS,
    populate=_populate,
    join=players.join,
    joined=social.joined,
    resumed=social.resumed,
    leave=social.leave,
    requests=social.REQUESTS,
    events=social.EVENTS,
    told=social.told,
)


def count_vehicles(world: World) -> tuple[int, int]:
    """How many are awake, and how many dormant."""
    modes = [world[n].mode for n in world if isinstance(world[n], vehicles.Vehicle)]
    dormant = modes.count(Mode.DORMANT)
    return len(modes) - dormant, dormant
