import pytest
import shapely
from mod_stories import answer, modded, module_of
from stories import tap, until

from wingmirror import Level
from wingmirror.lab import Match


def on_the_grid(names=("ann",), grid=2):
    """Return what `modded` does, once a race over 300 m of a laid track has started."""
    match, *rest = modded("races", names=names)
    races, clients = module_of("races"), rest[: len(names)]
    races.GRID, races.COUNTDOWN_SECONDS = grid, 1
    races.laid()["Strip"] = {"by": "", "points": [(0, 100), (300, 100)]}
    answer(match, clients[0], "/race start strip")
    for client in clients[1:]:
        client.say("/race join")
    until(match, lambda: len(clients[0].screen.tables.get("Lobby", ())) == len(names))
    clients[0].say("/race go")
    until(match, lambda: clients[0].screen.texts == ["Go!"])
    return match, *rest


def test_a_town_has_tracks_along_its_lanes():
    level = Level.city(blocks=2)
    Match(level, mods=["races"]).step()
    tracks = module_of("races").loops()
    assert 600 < tracks["Sprint"].length < 1000 < tracks["Circuit"].length
    roads = shapely.MultiLineString([road.points for road in level.roads])
    assert roads.buffer(9).contains(shapely.LineString(tracks["Sprint"].points))


def test_no_trick_gets_a_racer_further_than_their_last_checkpoint():
    match, ann, player = on_the_grid(grid=1)
    car = player.vehicle
    car.move_to((295, 100))
    match.run(0.3)
    assert car.position[0] < 10
    tap(ann, "use")
    until(match, lambda: "Stay in your car" in "".join(ann.screen.texts))
    player.move_to((100, 100))
    car.health = 0
    match.run(0.3)
    assert (car.driver, car.health, car.position[0] < 10) == (player, 100, True)
    player.health = 0
    car.remove()
    match.run(0.3)
    assert (player.is_alive, player.vehicle.position[0] < 10, player.cash) == (True, True, 0)
    assert ann.screen.objectives == {"Place 1 of 1": "Checkpoint 0 of 3"}


@pytest.mark.parametrize("ending", ["leave", "disconnect", "reset", "reload", "idle"])
def test_however_a_race_ends_nothing_of_it_is_left(ending):
    match, ann, player = on_the_grid()
    assert (player.activity, player.protected, len(match.world)) == ("a race", True, 4)
    match ending:
        case "leave":
            ann.say("/race leave")
        case "disconnect":
            match.leave(ann)
            ann = match.join("ann", at=(0, 0))
        case "reset":
            match.server.reset()
        case "reload":
            match.mods.reload("races")
        case "idle":
            module_of("races").PLAYER_PATIENCE = 0.1
    match.run(0.6)
    [player], screen = match.mods["races"].players, ann.screen
    assert (player.activity, player.protected, len(match.world)) == (None, False, 1)
    assert player.distance_to((0, 0)) < 2
    assert (screen.markers, screen.route, screen.objectives) == ({}, [], {})
    assert module_of("races").races == []


def test_a_latecomer_is_refused_and_a_leaver_does_not_end_the_others_race():
    match, ann, bob, _, second = on_the_grid(("ann", "bob"))
    assert "too late" in answer(match, match.join("cy"), "/race join")
    match.leave(ann)
    until(match, lambda: "Place 1 of 1" in bob.screen.objectives)
    assert second.vehicle is not None


def test_a_track_is_laid_by_driving_it_and_only_its_maker_deletes_it():
    match, ann, bob, player, _ = modded("races", names=("ann", "bob"))
    module_of("races").SHORTEST = 25
    match.run(0.1)
    assert "in a vehicle" in answer(match, ann, "/race lay Home run")
    player.enter(match.mods["races"].spawn_vehicle("coupe", (0, 20), 0))
    ann.say("/race lay Home run")
    assert "Drive on" in answer(match, ann, "/race done")
    ann.input = match.world.game.input(throttle=1)
    until(match, lambda: player.position[0] > 32)
    assert "has laid a track of" in answer(match, ann, "/race done")
    track = module_of("races").tracks()["Home run"]
    assert track.length == pytest.approx(30, abs=5)
    assert track.point_at(20) == pytest.approx((20, 20), abs=0.5)
    match.run(0.2)
    assert "Only the player" in answer(match, bob, "/race delete home run")
    assert "is gone" in answer(match, ann, "/race delete home run")
    ann.say("/race lay")
    until(match, lambda: player.activity)
    player.vehicle.move_to((0, 200))
    until(match, lambda: "all the way" in ann.screen.chat[-1])
