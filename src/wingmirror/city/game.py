"""The city's `Game`: its entity kinds, its hooks, and its systems in the order that they run.

Start here to find a rule. A predicted system runs on the server and on clients; the others run on
the server only.
"""

from wingmirror import chat
from wingmirror.city.ambient import scheduler
from wingmirror.city.presentation.declaration import PRESENTATION
from wingmirror.city.rules import messages, pieces, sinking
from wingmirror.city.rules.buildings import fittings, security
from wingmirror.city.rules.combat import blasts, damage, fire, nail_strips, weapons
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items import piles
from wingmirror.city.rules.missions import jobs
from wingmirror.city.rules.modding import actions, inbox, screen
from wingmirror.city.rules.people import citizen, injuries, person
from wingmirror.city.rules.players import control, hosting, panels, records, social, whereabouts
from wingmirror.city.rules.saving import accounts, cars
from wingmirror.city.rules.vehicles import (
    boarding,
    city_vehicle,
    driving,
    parking,
    racing,
    tasks,
    vehicle,
)
from wingmirror.engine import Entity, Game, Levels, Mode, System, World
from wingmirror.level import Level, packing
from wingmirror.level.solids import geometry_of


def _populate(world: World) -> None:
    parking.park_vehicles(world)
    fittings.spawn_fittings(world)
    world.part(jobs.Jobs)
    world.part(pieces.PlantedPieces)
    accounts.bring_out(world)
    scheduler.populate(world)


def _joined(world: World, character: Entity, name: str) -> None:
    accounts.restore(world, character)
    panels.send_private_state(world, character)
    chat.joined(world, character, name)
    records.joined(world, character)


def _resumed(world: World, character: Entity) -> None:
    panels.send_private_state(world, character)
    chat.resumed(world, character)
    records.resumed(world, character)


def _leave(world: World, character: Entity) -> None:
    jobs.leave(world, character)
    accounts.put_away(world, character)
    chat.leave(world, character)


def _told(world: World, event: object) -> None:
    messages.store_private_state(world, event)
    chat.told(world, event)
    screen.told(world, event)
    records.told(world, event)
    whereabouts.told(world, event)
    hosting.told(world, event)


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
        *city_vehicle.VEHICLE_KINDS,
        citizen.PERSON,
        citizen.DOG,
        *pieces.PIECE_KINDS.values(),
        *fittings.FITTING_KINDS,
        piles.PILE,
        nail_strips.NAIL_STRIP,
        weapons.ROCKET,
        blasts.BLAST,
    ),
    before_physics=(
        System(racing.drive_bots, predicted=False),
        System(boarding.release_controls, predicted=False),
        System(weapons.fly_rockets, predicted=True),
        System(sinking.drag_the_sunken, predicted=True),
        System(driving.drive, predicted=True),
        System(person.walk, predicted=True),
        System(weapons.hold_aim, predicted=True),
        System(pieces.knock_pieces_loose, predicted=True),
    ),
    after_physics=(
        System(driving.report_crashes, predicted=True),
        System(nail_strips.pop_tyres, predicted=True),
        System(injuries.knock_down_and_recover, predicted=True),
        System(damage.take_crash_damage, predicted=False),
        System(fire.burn, predicted=False),
        System(blasts.clear_blasts, predicted=False),
        System(sinking.sink, predicted=False),
        System(injuries.respawn_players, predicted=False),
        System(boarding.move_riders, predicted=False),
        System(tasks.work, predicted=False),
        System(security.watch, predicted=False),
        System(jobs.run_jobs, predicted=False),
        System(panels.tell_players, predicted=False),
        System(pieces.replant_pieces, predicted=False),
        System(parking.tow_the_abandoned, predicted=False),
        System(cars.garage_obstructions, predicted=False),
        System(scheduler.live, predicted=False),
    ),
    input=Input,
    controlled=control.controlled,
    apply_input=control.apply_input,
    level=LEVELS,
    populate=_populate,
    join=control.join,
    joined=_joined,
    resumed=_resumed,
    leave=_leave,
    save=accounts.save,
    requests=control.REQUESTS | social.REQUESTS | inbox.REQUESTS,
    events=(
        *messages.EVENTS,
        *chat.EVENTS,
        *screen.EVENTS,
        *records.EVENTS,
        whereabouts.Located,
        hosting.Announced,
    ),
    actions=actions.ACTIONS | hosting.ACTIONS,
    told=_told,
    presentation=PRESENTATION,
)


def count_vehicles(world: World) -> tuple[int, int]:
    """Return the number of vehicles that are awake and the number that are dormant."""
    modes = [world[n].mode for n in world if isinstance(world[n], vehicle.Vehicle)]
    dormant = modes.count(Mode.DORMANT)
    return len(modes) - dormant, dormant
