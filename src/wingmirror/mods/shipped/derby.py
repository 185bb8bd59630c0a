"""A demolition derby in a car park: three rounds, in a ring that closes in.

A hit costs the car that takes it more than the car that deals it with its nose. Each round gives a
point for every car outlasted, and the most points win. Nobody is hurt, and the cars are lent.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from math import atan2, cos, dist, sin

import shapely
from shapely.geometry.base import BaseGeometry

from wingmirror.mods import PAINTS, Crash, Lobby, Mod, Player, RefusalError, Vehicle, Whereabouts

mod = Mod("derby")

MODEL = "car"
# Bots fill the field up to `FIELD` cars, and it takes `MOST_DRIVERS` players.
FIELD, MOST_DRIVERS = 6, 10
ROUNDS, ROUND_SECONDS, LOBBY_SECONDS, COUNTDOWN_SECONDS = 3, 45, 30, 3
# The ring's radius (m) at the start and the end of a round, and the health lost a second outside.
RING, LAST_RING, OUTSIDE_DAMAGE = 28.0, 10.0, 12
# A town with no car park has its derby within this distance (m) of the first spawn point.
OPEN_GROUND_DISTANCE = 300
# The health lost for each m/s of an impact, and the share of it for a car that hits with its nose.
DAMAGE, NOSE_SHARE = 9.0, 0.45
# A car is out at this health. It is kept there, so that it smokes but never explodes.
OUT = 10
WINNER_PRIZE, ROUND_PRIZE, POINT_PRIZE = 300, 50, 15

Point = tuple[float, float]


@dataclass(frozen=True)
class Arena:
    centre: Point
    # Places to start, each as far as can be from those before it.
    starts: list[Point]


@dataclass(eq=False)
class Driver:
    name: str
    # A bot has no player.
    player: Player | None = None
    home: Whereabouts | None = None
    car: Vehicle | None = None
    is_out: bool = False
    points: int = 0
    damage_dealt: float = 0.0


@dataclass(eq=False)
class Derby:
    arena: Arena
    lobby: Lobby
    drivers: list[Driver] = field(default_factory=list)
    round: int = 0
    is_fighting: bool = False

    @property
    def players(self) -> list[Player]:
        return self.lobby.players

    @property
    def running(self) -> list[Driver]:
        return [driver for driver in self.drivers if not driver.is_out]


# There is one derby at a time, so this has one or none.
derbies: list[Derby] = []


@cache
def arenas() -> list[Arena]:
    """Return the town's largest car parks, or open ground if none is large enough."""
    lots = [lot for lot in mod.level.lots if lot.use == "car_park"]
    car_parks = [shapely.Polygon(lot.outline, lot.holes) for lot in lots]
    return arenas_in(car_parks) or arenas_in([open_ground()])


def open_ground() -> BaseGeometry:
    """Return the ground near the first spawn point that has no building, water, road or wall."""
    level = mod.level
    start = shapely.Point(level.spawns[0].at if level.spawns else (0, 0))
    near = start.buffer(OPEN_GROUND_DISTANCE) & shapely.box(*level.terrain.bounds)
    areas = [shapely.Polygon(each.outline, each.holes) for each in level.waters]
    areas += [shapely.Polygon(each.outline) for each in level.buildings]
    lines = [shapely.LineString(each.points) for each in level.roads]
    lines += [shapely.LineString(each.points) for each in level.walls]
    taken = [each.buffer(0) for each in areas if each.intersects(near)]
    taken += [each.buffer(5) for each in (start, *lines) if each.intersects(near)]
    return near - shapely.union_all(taken)


def arenas_in(areas: Iterable[BaseGeometry]) -> list[Arena]:
    """Return an arena in each of the areas that fill the most of a ring."""
    floors: list[tuple[BaseGeometry, Point]] = []
    for area in areas:
        # A car needs this much room from the edge.
        floor = area.buffer(-3)
        if not floor.is_empty:
            x, y = shapely.maximum_inscribed_circle(floor, 0.5).coords[0]
            floors.append((floor.intersection(shapely.Point(x, y).buffer(RING - 6)), (x, y)))
    floors.sort(key=lambda each: -each[0].area)
    found = []
    for ground, (x, y) in floors[:8]:
        span = range(-int(RING), int(RING) + 1, 2)
        spots = [(x + i, y + j) for i in span for j in span]
        spots = [spot for spot in spots if shapely.intersects_xy(ground, *spot)]
        if ground.area >= 0.7 * floors[0][0].area and len(spots) >= MOST_DRIVERS:
            starts = [max(spots, key=partial(dist, (x, y)))]
            while len(starts) < MOST_DRIVERS:
                starts.append(max(spots, key=lambda s: min(dist(s, t) for t in starts)))
            found.append(Arena((x, y), starts))
    return found


# The lobby


def driver_of(player: Player) -> Driver | None:
    return next((d for derby in derbies for d in derby.drivers if d.player is player), None)


def lobby() -> Lobby:
    if not derbies:
        raise RefusalError("There is no derby. Open one with /derby start")
    return derbies[0].lobby


@mod.command("derby start")
def open_lobby(player: Player) -> None:
    """Open a lobby for a derby, in the nearest large car park."""
    if derbies:
        raise RefusalError("Say /derby join" if lobby().is_open else "A derby is under way.")
    if not arenas():
        raise RefusalError("This level has no car park or open ground that is large enough.")
    waiting = Lobby(mod, "Demolition derby", "a derby", seconds=LOBBY_SECONDS, most=MOST_DRIVERS)
    waiting.join(player)
    derbies.append(Derby(min(arenas(), key=lambda each: player.distance_to(each.centre)), waiting))
    mod.after(0, run, derbies[0])
    mod.tell(f"{player} has opened a demolition derby. Say /derby join, or use the menu.")


@mod.command("derby join")
def join(player: Player) -> None:
    """Join the derby that is about to start."""
    lobby().join(player)


@mod.command("derby go")
def go(player: Player) -> None:
    """Start at once, if you were the first in the lobby."""
    lobby().start(player)


@mod.command("derby leave")
@mod.on_leave
def leave(player: Player) -> None:
    """Give up the derby, and its prizes."""
    if (driver := driver_of(player)) is not None:
        derbies[0].drivers.remove(driver)
        release(driver)
    if derbies:
        lobby().leave(player)


def release(driver: Driver) -> None:
    """Take a driver's car away, and put its player back where they were."""
    if driver.player is not None and driver.home is not None:
        driver.player.protected = False
        driver.player.return_to(driver.home)
    if driver.car is not None:
        driver.car.remove()


@mod.on_stop
@mod.on_reset
def call_off() -> None:
    for derby in derbies[:]:
        mod.tell("The derby is off.")
        close(derby)


def close(derby: Derby) -> None:
    derbies.remove(derby)
    for driver in derby.drivers:
        release(driver)
    for player in derby.players[:]:
        derby.lobby.leave(player)
    mod.hide("ring")
    mod.restore_parking()


# The rounds


def run(derby: Derby) -> Iterator[float]:
    """Run a derby until it is over or called off. Whatever goes wrong, nobody is left in it."""
    try:
        for seconds in phases(derby):
            yield seconds
            if derby not in derbies or not (derby.players or derby.lobby.is_open):
                break
    finally:
        if derby in derbies:
            close(derby)


def phases(derby: Derby) -> Iterator[float]:
    yield from derby.lobby.wait("/derby go starts it now.")
    if not derby.players:
        return
    derby.drivers = [Driver(player.name, player) for player in derby.players]
    derby.drivers += [Driver(f"Bot {n + 1}") for n in range(FIELD - len(derby.drivers))]
    while derby.round < ROUNDS:
        derby.round += 1
        yield from line_up(derby)
        for count in range(COUNTDOWN_SECONDS, 0, -1):
            announce(derby, count, 1.2)
            yield from wait(derby, 1)
        yield from fight(derby)
        yield from wait(derby, 3)
    award(derby)


def announce(derby: Derby, text: object, seconds: float) -> None:
    for player in derby.players:
        player.show_text(text, seconds)


def wait(derby: Derby, seconds: float) -> Iterator[float]:
    for _ in range(round(seconds / 0.25)):
        keep_order(derby)
        yield 0.25


def keep_order(derby: Derby) -> None:
    """Keep each player at their own wheel, and every car from exploding."""
    for driver in derby.drivers:
        if (car := driver.car) is None:
            continue
        if car.health < OUT or car.is_wreck:
            car.health = OUT
        if driver.player is not None and car.exists and car.driver is not driver.player:
            driver.player.enter(car)
            driver.player.show_text("Stay in your car. /derby leave gives up.")


def line_up(derby: Derby) -> Iterator[float]:
    """Give everyone a new car, a tick each, at another starting place than in the last round."""
    (x, y), count = derby.arena.centre, len(derby.drivers)
    mod.clear_parking((x, y), RING + 5)
    show_ring(RING)
    for driver in derby.drivers:
        if driver.player is not None and driver.home is None:
            driver.home, driver.player.protected = driver.player.whereabouts, True
        if driver.car is not None:
            driver.car.remove()
    # Players' own cars are parked outside the ring, where they will not be smashed.
    for own in [player.car for player in mod.players if player.car]:
        if own.distance_to((x, y)) < RING + 5 and all(map(driver_of, own.riders)):
            away = atan2(own.position[1] - y, own.position[0] - x)
            own.move_to((x + (RING + 12) * cos(away), y + (RING + 12) * sin(away)))
    for number, driver in enumerate(derby.drivers[:]):
        if driver in derby.drivers:
            at = derby.arena.starts[(number + derby.round) % count]
            heading = atan2(y - at[1], x - at[0])
            car = driver.car = mod.spawn_vehicle(
                MODEL, at, heading, paint=PAINTS[number], lent=True
            )
            car.held, car.locked, driver.is_out = True, True, False
            if driver.player is None:
                car.ram(None)
            else:
                driver.player.enter(car)
                driver.player.show_objective(f"Round {derby.round} of {ROUNDS}", "Get ready.")
            yield 0
    show_scores(derby)
    yield from wait(derby, 1)


def show_ring(radius: float) -> None:
    """Show the ring to everyone, which also warns those who are passing."""
    mod.show_marker("ring", derbies[0].arena.centre, label="Derby", radius=radius, colour="red")


def fight(derby: Derby) -> Iterator[float]:
    """Run one round, until one car is left, no player is, or the time is up."""
    ends_at, centre, turn = mod.time + ROUND_SECONDS, derby.arena.centre, 0
    announce(derby, "Go!", 1)
    for driver in derby.drivers:
        assert driver.car is not None
        driver.car.held = False
    derby.is_fighting = True
    while mod.time < ends_at and len(derby.running) > 1 and any(d.player for d in derby.running):
        ring = round(LAST_RING + (RING - LAST_RING) * (ends_at - mod.time) / ROUND_SECONDS)
        show_ring(ring)
        for driver in derby.running:
            car = driver.car
            assert car is not None
            is_outside = car.distance_to(centre) > ring
            if is_outside:
                car.health = max(car.health - OUTSIDE_DAMAGE // 4, OUT)
            if not car.exists or car.is_wreck or car.health <= OUT:
                knock_out(derby, driver)
            elif driver.player is not None:
                text = "Get back into the ring!" if is_outside else "Ram them, nose first."
                driver.player.show_objective(
                    f"Round {derby.round} of {ROUNDS}", text, until=ends_at
                )
            elif turn % 4 == 0:
                rivals = [d.car for d in derby.running if d is not driver and d.car]
                nearest = min(rivals, key=car.distance_to, default=None)
                car.ram(centre if is_outside else nearest, 0.8)
        if turn % 2 == 0:
            show_scores(derby)
        turn += 1
        yield from wait(derby, 0.25)
    derby.is_fighting = False
    # Those still running are ranked by their health.
    survivors = sorted(derby.running, key=lambda driver: driver.car.health if driver.car else 0)
    for driver in survivors:
        knock_out(derby, driver, quietly=True)
    if survivors:
        announce(derby, f"{survivors[-1].name} takes round {derby.round}.", 3)
    show_scores(derby)


def knock_out(derby: Derby, driver: Driver, *, quietly: bool = False) -> None:
    driver.points += sum(each.is_out for each in derby.drivers)
    driver.is_out = True
    if driver.car is not None:
        driver.car.held = True
    if driver.player is not None and not quietly:
        driver.player.show_text("You are out.", 2)
        driver.player.show_objective(f"Round {derby.round} of {ROUNDS}", "You are out.")


@mod.on_crash
def take_hit(crash: Crash) -> None:
    if not (derbies and derbies[0].is_fighting and crash.other):
        return
    by_car = {driver.car: driver for driver in derbies[0].running}
    if (car := crash.vehicle) in by_car and (hitter := by_car.get(crash.other)):
        (x, y, _), (other_x, other_y, _) = car.position, crash.other.position
        by_nose = cos(atan2(other_y - y, other_x - x) - car.heading) > 0.8
        damage = crash.speed * DAMAGE * (NOSE_SHARE if by_nose else 1)
        car.health = max(car.health - round(damage), OUT)
        hitter.damage_dealt += damage


def in_order(derby: Derby) -> list[Driver]:
    return sorted(derby.drivers, key=lambda driver: (-driver.points, -driver.damage_dealt))


def show_scores(derby: Derby) -> None:
    rows = [
        (each.name, "out" if each.is_out or not each.car else each.car.health, each.points)
        for each in in_order(derby)
    ]
    for player in derby.players:
        player.show_table("Demolition derby", rows, ("Driver", "Car", "Points"))


def award(derby: Derby) -> None:
    ranked = in_order(derby)
    close(derby)
    mod.tell(f"{ranked[0].name} has won the demolition derby, with {ranked[0].points} points.")
    rows = [(place, each.name, each.points) for place, each in enumerate(ranked, start=1)]
    for driver in ranked:
        if (player := driver.player) is not None:
            has_won = driver is ranked[0]
            # Only those who have hit someone are paid, so that sitting still earns nothing.
            fee = ROUND_PRIZE * ROUNDS + POINT_PRIZE * driver.points + WINNER_PRIZE * has_won
            player.cash += (prize := fee * (driver.damage_dealt > 0))
            old = mod.store.get(player.id, {"wins": 0, "derbies": 0})
            wins, count = old["wins"] + has_won, old["derbies"] + 1
            mod.store[player.id] = {"name": player.name, "wins": wins, "derbies": count}
            player.show_text(f"{ranked[0].name} wins. You get ${prize:,}.", 5)
            player.show_table("Derby results", rows, ("", "Driver", "Points"), seconds=12)


@mod.command("derby winners")
def winners(player: Player) -> None:
    """Show who has won the most derbies."""
    best = sorted(mod.store.values(), key=lambda each: (-each["wins"], each["derbies"]))[:10]
    rows = [(each["name"], each["wins"], each["derbies"]) for each in best]
    player.show_table("Derby winners", rows, ("Driver", "Wins", "Derbies"), seconds=12)


@mod.command("derby", menu="Demolition derby")
def menu(player: Player) -> None:
    """Open the derby's menu."""
    options = {}
    if derbies and player in lobby().players:
        if lobby().can_start(player):
            options["Start now"] = go
        options["Leave the derby"] = leave
    elif not derbies:
        options["Start a derby"] = open_lobby
    elif lobby().is_open:
        options["Join the derby"] = join
    player.show_menu("Demolition derby", options | {"Winners": winners})
