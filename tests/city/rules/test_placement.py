"""Everything that the game places gets free, dry ground for its own size."""

from itertools import combinations
from math import dist, pi

import pytest
import shapely
from msgspec.structs import replace
from stories import ask, hand, new_match, settle, steps, tap, until, use

from wingmirror import Input, Level
from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.combat.nail_strips import NailStrip
from wingmirror.city.rules.combat.weapons import Rocket
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.city.rules.items.piles import Pile
from wingmirror.city.rules.messages import Drop, UseItem
from wingmirror.city.rules.people.citizen import Cause, Citizen
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.players.social import GoTo
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.city.rules.vehicles.vehicle import hitch
from wingmirror.engine import BODIES, STATIC
from wingmirror.lab import Match
from wingmirror.level.format import Bay, Building, Lot, Mission, Piece, Spawn, Wall, Water


def box(west, south, east, north):
    return (west, south), (east, south), (east, north), (west, north)


EAST = box(3, -40, 60, 40)
HERE = (Spawn((0, 0)),)
# Each leaves the origin free, and has something 3 m from it.
CRAMPED = {
    "building": {"buildings": (Building(EAST),)},
    "shed": {"buildings": (Building(EAST, height=3, hollow=True),)},
    "water": {"waters": (Water(EAST, surface=3),)},
    "islet": {"waters": (Water(box(-60, -60, 60, 60), (box(-3, -3, 3, 3),), surface=3),)},
    "alley": {"buildings": (Building(box(1, -40, 9, 40)), Building(box(-9, -40, -1, 40)))},
    "posts": {"pieces": tuple(Piece("tree", (x, y)) for x in (-1, 1) for y in (-1, 0, 1))},
}


def assert_well_placed(world, entity):
    """Check that an entity stands on free terrain, and on no building, water or piece."""
    level, (x, y, z) = world.level, entity.position
    assert z == pytest.approx(entity.spec.stand_height, abs=0.15)
    areas = [shapely.Polygon(a.outline, a.holes) for a in (*level.buildings, *level.waters)]
    areas += [shapely.Point(piece.at) for piece in level.pieces]
    assert not shapely.dwithin(areas, shapely.Point(x, y), entity.spec.solid.bounds.half[1]).any()
    west, south, east, north = level.terrain.bounds
    assert (west < x < east, south < y < north) == (True, True)
    assert set(world.bodies_within(entity, 0.0, BODIES | STATIC)) <= {
        getattr(entity, "joined", None)
    }


def person(match, player):
    return match.world[player.character]


@pytest.mark.parametrize("surroundings", CRAMPED)
def test_eight_players_at_one_spawn_all_start_on_free_dry_ground_and_stay_there(surroundings):
    match = new_match(spawns=HERE, **CRAMPED[surroundings])
    people = [person(match, match.join(f"p{n}")) for n in range(8)]
    match.run(0.5)
    for each in people:
        assert_well_placed(match.world, each)
        assert (each.teleports, dist(each.position[:2], (0, 0)) < 6) == (0, True)
    assert min(dist(a.position, b.position) for a, b in combinations(people, 2)) > 0.7


@pytest.mark.parametrize("surroundings", ["building", "water"])
def test_a_spawn_point_that_is_itself_unfit_gives_way_to_the_nearest_ground(surroundings):
    match = new_match(spawns=(Spawn((30, 0)),), **CRAMPED[surroundings])
    ann = person(match, match.join("ann"))
    assert_well_placed(match.world, ann)
    assert dist(ann.position[:2], (30, 0)) < 36


def test_nobody_starts_over_the_edge_of_the_level():
    match = new_match(spawns=(Spawn((499, 499)),))
    for each in [person(match, match.join(f"p{n}")) for n in range(6)]:
        assert_well_placed(match.world, each)


@pytest.mark.parametrize("surroundings", ["building", "water"])
@pytest.mark.parametrize("how", ["killed", "drowning", "falling", "reset"])
def test_players_who_come_back_at_once_all_get_free_dry_ground(surroundings, how):
    parts = {"waters": (), **CRAMPED[surroundings]}
    parts["waters"] += (Water(box(100, -20, 140, 20), surface=3),)
    match = new_match(spawns=HERE, **parts)
    world, players = match.world, [match.join(f"p{n}") for n in range(6)]
    for number, each in enumerate(person(match, player) for player in players):
        away = {"drowning": (120, 2 * number), "falling": (600, 2 * number, -99)}
        world.teleport(each, away.get(how, (-50, 2 * number)))
        # A reset leaves the living where they were, and brings the dead to a spawn point.
        if how in ("killed", "reset"):
            apply_damage(world, each, 100, Cause.SHOT)
            each.timer = 5
    if how == "reset":
        world.reset()
    match.run(1.2)
    for each in (person(match, player) for player in players):
        assert_well_placed(world, each)
        assert (each.stance, dist(each.position[:2], (0, 0)) < 6) == (Stance.STANDING, True)
        # Once away and once back, unless the character is a new one.
        assert each.teleports == (0 if how == "reset" else 2)


@pytest.mark.parametrize("surroundings", ["building", "water", "posts"])
def test_all_who_go_to_a_friend_get_free_dry_ground(surroundings):
    match = new_match(**CRAMPED[surroundings])
    ann = match.join("ann", at=(2.2, 0))
    friends = [match.join(f"p{n}", at=(-90, 2 * n)) for n in range(7)]
    for friend in friends:
        friend.client.request(GoTo(ann.character))
    match.run(0.5)
    for each in (person(match, friend) for friend in friends):
        assert_well_placed(match.world, each)
        assert dist(each.position[:2], (2.2, 0)) < 6


def test_a_driver_at_the_waters_edge_gets_out_on_the_dry_side():
    match = new_match(waters=(Water(box(-20, 1.1, 20, 20), surface=3),))
    ann = match.join("ann", at=(0, -9))
    match.world.seat(ann.character, match.world.spawn("car", (0, 0)))
    settle(match)
    use(match, ann, "Exit")
    until(match, lambda: person(match, ann).carrier is None)
    assert_well_placed(match.world, person(match, ann))
    assert -2 < person(match, ann).position[1] < 0


@pytest.mark.parametrize("surroundings", ["building", "water"])
def test_a_parked_truck_and_a_contact_whose_places_are_unfit_get_other_ground(surroundings):
    lot = Lot(box(0, -9, 20, 9), bays=(Bay((9, 0), vehicle="truck"),))
    mission = Mission("steal", Spawn((6, 20)), Spawn((-30, 0)), (-50, 0))
    match = new_match(lots=(lot,), missions=(mission,), **CRAMPED[surroundings])
    match.run(0.5)
    (truck,), (contact,) = match.world.every(CityVehicle), match.world.every(Citizen)
    assert_well_placed(match.world, truck)
    assert_well_placed(match.world, contact)
    assert truck.position[0] < 3 - truck.model_spec.length / 2


def test_what_is_dropped_in_water_lies_on_the_shore_and_no_strip_is_laid_there():
    match = new_match(waters=(Water(EAST, surface=0.6),))
    ann = match.join("ann", at=(6, 0))
    hand(match, ann, Item.CASH, 5)
    hand(match, ann, Item.NAIL_STRIP)
    ask(match, ann, Drop(Stack(Item.CASH, 5)), UseItem(Stack(Item.NAIL_STRIP)))
    (pile,) = match.world.every(Pile)
    assert (0 < pile.position[0] < 3, match.world.every(NailStrip)) == (True, [])
    assert person(match, ann).bag.count(Item.NAIL_STRIP)


def test_a_rocket_that_falls_off_the_level_vanishes_and_harms_nobody_at_the_spawn():
    match = new_match(spawns=HERE)
    bob, ann = match.join("bob"), match.join("ann", at=(499.5, 0))
    hand(match, ann, Item.LAUNCHER)
    hand(match, ann, Item.ROCKETS)
    ask(match, ann, UseItem(Stack(Item.LAUNCHER)))
    ann.input = Input(aim=True, aim_pitch=-1.0)
    tap(ann, "fire")
    until(match, lambda: match.world.every(Rocket), 1)
    (rocket,) = match.world.every(Rocket)
    until(match, lambda: not match.world.every(Rocket), 3.5)
    settle(match)
    assert (rocket.teleports, ann.client.world.every(Rocket)) == (0, [])
    assert person(match, bob).health == person(match, ann).health == 100


def drop_off_the_edge(world, vehicle):
    """Put an entity just above the depth at which it counts as fallen off the level."""
    for each in (vehicle, *filter(None, [vehicle.joined])):
        x, y, z, *rest = each.state
        world.place(each, (x + 60, y, z - 99.9, *rest))


@pytest.mark.parametrize("kind", ["car", "truck", "trailer"])
def test_vehicles_that_fall_off_the_level_come_back_clear_of_everyone_and_everything(kind):
    match = Match(Level.flat(40))
    world = match.world
    people = [person(match, match.join(f"p{n}", at=(4 * n, 0))) for n in range(3)]
    fallen = [world[world.spawn(kind, (0, y))] for y in (-4, 4, 8)]
    for each in fallen:
        drop_off_the_edge(world, each)
    until(match, lambda: all(each.teleports for each in fallen), 2)
    match.run(1)
    for each in fallen:
        assert_well_placed(world, each)
        assert (each.teleports, each.health) == (1, 100)
    assert [(each.health, each.position[1]) for each in people] == [(100, 0)] * 3


@pytest.mark.parametrize("obstacle", ["buildings", "waters"])
def test_a_truck_comes_back_with_its_driver_and_trailer_on_ground_that_has_room_for_both(obstacle):
    shore = box(470, -12, 499, 12)
    match = new_match(
        **{obstacle: (Building(shore) if obstacle == "buildings" else Water(shore, surface=3),)}
    )
    world, ann = match.world, match.join("ann", at=(440, 9))
    truck, trailer = world[world.spawn("truck", (450, 0))], world[world.spawn("trailer", (444, 0))]
    hitch(world, truck, trailer)
    world.seat(ann.character, truck)
    settle(match)
    drop_off_the_edge(world, truck)
    until(match, lambda: truck.position[2] > 0, 2)
    match.run(1)
    assert (truck.joined, ann.client.controlled) == (trailer, truck.id)
    assert_well_placed(world, truck)
    assert_well_placed(world, trailer)


def test_a_burning_wreck_that_falls_off_the_level_does_not_come_back_to_explode():
    match = Match(Level.flat(40))
    world, ann = match.world, match.join("ann", at=(8, 0))
    apply_damage(world, wreck := world[world.spawn("car", (0, 0))], 100, Cause.SHOT)
    drop_off_the_edge(world, wreck)
    assert all(person(match, ann).health == 100 for _ in steps(match, 9))
    assert wreck.condition == Condition.BURNT


def test_a_vehicle_for_which_a_level_has_no_room_goes_and_its_driver_is_saved():
    walls = tuple(Wall(((x, -4), (x, 4)), 3) for x in (-2, 2))
    match = Match(replace(Level.flat(8), walls=walls))
    world, ann = match.world, match.join("ann")
    truck = world[world.spawn("truck", (60, 0, -99.9), pi)]
    world.seat(ann.character, truck)
    until(match, lambda: not world.every(CityVehicle), 2)
    settle(match)
    assert_well_placed(world, person(match, ann))
    assert ann.client.controlled == ann.character
