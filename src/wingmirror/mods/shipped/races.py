"""Races, along the lanes or on a route that a player has laid by driving it.

    lobby --time, or /race go--> grid --countdown--> race --all are home, or time--> results

Everyone races a lent car of one model, and is put back where they were afterwards.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from math import dist, inf
from typing import Any

from wingmirror.mods import PAINTS, Lobby, Mod, Player, RefusalError, Route, Vehicle, Whereabouts

mod = Mod("races")

MODEL = "coupe"
# The tracks that every town gets, and about how long (m) each is.
LOOPS = {"Sprint": 800, "Circuit": 1800, "Grand tour": 3600}
# Bots fill the grid up to `GRID` cars. It takes `MOST_RACERS` players, this far (m) apart.
GRID, MOST_RACERS, GRID_GAP = 6, 12, 7.0
BOT_SKILLS = (0.9, 0.8, 0.72, 0.65, 0.58)
LOBBY_SECONDS, COUNTDOWN_SECONDS = 30, 3
# The others have this long after the first player is home. Nobody may average under `SLOWEST` m/s.
CLOSING_SECONDS, SLOWEST = 90, 3.0
CHECKPOINT_GAP, CHECKPOINT_RADIUS = 90.0, 12.0
# A car that has moved further than this (m) in one tick was not driven there.
JUMP = 5.0
# After so many seconds with no progress a bot is put back on the route, and a player is retired.
BOT_PATIENCE, PLAYER_PATIENCE, RECOVERY_PAUSE = 6.0, 60.0, 3.0
# The winner is paid for each metre, up to so much a second. Each place gets a share of the last.
PRIZE_PER_METRE, PRIZE_PER_SECOND, PRIZE_SHARE = 0.4, 8.0, 0.8
SHORTEST, LONGEST = 300, 10_000
MOST_LAID, MOST_LAID_EACH = 24, 4


@dataclass(eq=False)
class Racer:
    name: str
    # A bot has no player, and neither has one who has finished and been sent home.
    player: Player | None = None
    home: Whereabouts | None = None
    car: Vehicle | None = None
    skill: float = 1.0
    # How many checkpoints it has passed, and how far (m) along the route it is.
    passed: int = 0
    metres: float = 0.0
    # Where it was in the last tick, where it last got further, and when that was.
    was_at: tuple[float, ...] = ()
    best_metres: float = 0.0
    advanced_at: float = 0.0
    recovered_at: float = -RECOVERY_PAUSE
    seconds: float | None = None


@dataclass(eq=False)
class Race:
    track: str
    route: Route
    lobby: Lobby
    racers: list[Racer] = field(default_factory=list)
    # The place of the start, and then of each checkpoint, in metres along the route.
    marks: list[float] = field(default_factory=list)
    started_at: float | None = None
    ends_at: float = 0.0


# There is one race at a time, so this has one or none.
races: list[Race] = []
# The name and the points so far of each route that is being laid.
laying: dict[Player, tuple[str, list[tuple[float, ...]]]] = {}


@cache
def loops() -> dict[str, Route]:
    """Return the town's own tracks, which start near its first spawn point."""
    start, found = mod.level.spawns[0].at if mod.level.spawns else (0, 0), dict[str, Route]()
    for name, length in LOOPS.items():
        # In a small town, a longer loop would be much the same track.
        least = max((1.2 * each.length for each in found.values()), default=SHORTEST)
        if (route := mod.find_loop(start, length)) and route.length >= least:
            found[name] = route
    return found


def laid() -> Any:
    """Return the routes that players have laid: for each name, its `points` and who it is `by`."""
    return mod.store.setdefault("routes", {})


def tracks() -> dict[str, Route]:
    return loops() | {name: Route(each["points"]) for name, each in laid().items()}


def find_track(wanted: str) -> tuple[str, Route]:
    known = tracks()
    for name, route in known.items():
        if name.casefold() == wanted.casefold():
            return name, route
    choices = f"Choose: {', '.join(known)}." if known else "Lay one with /race lay NAME"
    raise RefusalError(f"There is no track '{wanted}'. {choices}")


def times_key(track: str, route: Route) -> str:
    """Return where a track's times are stored. If the level's roads change, it gets new ones."""
    return f"times {track} {route.length:.0f} m"


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def keep_time(race: Race, player: Player, seconds: float) -> str:
    """Keep a time if it is the player's best, and return what to say of it."""
    times = mod.store.setdefault(times_key(race.track, race.route), {})
    if player.id in times and times[player.id]["seconds"] <= seconds:
        return ""
    is_record = all(seconds < each["seconds"] for each in times.values())
    times[player.id] = {"name": player.name, "seconds": seconds}
    return " A track record!" if is_record else " A personal best!"


@mod.command("race times")
def show_times(player: Player, track: str = "") -> None:
    """Show the best times."""
    if not track:
        choose_track(player, "Best times", show_times)
        return
    track, route = find_track(track)
    times = mod.store.get(times_key(track, route), {})
    ranked = enumerate(sorted(times, key=lambda who: times[who]["seconds"]), start=1)
    rows: list[object] = [
        (place, times[who]["name"], clock(times[who]["seconds"]))
        for place, who in ranked
        if place <= 10 or who == player.id
    ]
    player.show_table(f"Best times: {track}", rows or ["None yet"], seconds=12)


def choose_track(player: Player, title: str, then: Callable[..., None]) -> None:
    options = {
        f"{name}\t{route.length / 1000:.1f} km": partial(then, track=name)
        for name, route in tracks().items()
    }
    if not options:
        raise RefusalError("This level has no tracks. Lay one with /race lay NAME")
    player.show_menu(title, options)


# The lobby


def racer_of(player: Player) -> Racer | None:
    return next((each for race in races for each in race.racers if each.player is player), None)


def lobby() -> Lobby:
    if not races:
        raise RefusalError("There is no race. Open one with /race start")
    return races[0].lobby


@mod.command("race start")
def open_lobby(player: Player, track: str = "") -> None:
    """Open a lobby that others can join."""
    if races:
        raise RefusalError("Say /race join" if lobby().is_open else "A race is under way.")
    if not track:
        choose_track(player, "Start a race", open_lobby)
        return
    track, route = find_track(track)
    waiting = Lobby(mod, f"Race: {track}", "a race", seconds=LOBBY_SECONDS, most=MOST_RACERS)
    waiting.join(player)
    races.append(Race(track, route, waiting))
    mod.after(0, run, races[0])
    mod.tell(f"{player} has opened a race: {track}. Say /race join, or use the menu.")


@mod.command("race join")
def join(player: Player) -> None:
    """Join the race that is about to start."""
    lobby().join(player)


@mod.command("race go")
def go(player: Player) -> None:
    """Start at once, if you were the first in the lobby."""
    lobby().start(player)


@mod.command("race leave")
@mod.on_leave
def leave(player: Player) -> None:
    """Give up the race, or the track that you are laying."""
    if laying.pop(player, None):
        player.activity = None
        player.hide("objective")
    if (racer := racer_of(player)) is not None:
        release(races[0], racer)
        # Whoever has finished keeps their place.
        if racer.seconds is None:
            races[0].racers.remove(racer)
    elif races:
        lobby().leave(player)


def release(race: Race, racer: Racer) -> None:
    """Take a racer's car away, and put its player back where they were."""
    player, racer.player = racer.player, None
    if player is not None:
        race.lobby.leave(player)
        player.hide("route", "checkpoint")
        if racer.seconds is not None:
            player.show_table(f"Results: {race.track}", standings(race), seconds=12)
        if racer.home is not None:
            player.protected = False
            player.return_to(racer.home)
    if racer.car is not None:
        racer.car.remove()


@mod.on_stop
@mod.on_reset
def call_off() -> None:
    for race in races[:]:
        mod.tell("The race is off.")
        close(race)


def close(race: Race) -> None:
    races.remove(race)
    for racer in race.racers[:]:
        release(race, racer)
    for player in race.lobby.players[:]:
        race.lobby.leave(player)


# The race


def run(race: Race) -> Iterator[float]:
    """Run a race until it is over or called off. Whatever goes wrong, nobody is left in it."""
    try:
        for seconds in phases(race):
            yield seconds
            if race not in races:
                break
    finally:
        if race in races:
            close(race)


def phases(race: Race) -> Iterator[float]:
    yield from race.lobby.wait("/race go starts it now.")
    if not (players := race.lobby.players):
        return
    yield from form_grid(race)
    yield 2
    for count in range(COUNTDOWN_SECONDS, -1, -1):
        for player in players:
            player.show_text(count or "Go!", 1.2)
        yield 1 if count else 0
    race.started_at, race.ends_at = mod.time, mod.time + 60 + race.route.length / SLOWEST
    for racer in race.racers:
        assert racer.car is not None
        racer.car.held, racer.advanced_at = False, mod.time
    ticks = 0
    while mod.time < race.ends_at and players:
        for racer in [each for each in race.racers if each.seconds is None]:
            follow(race, racer, closely=ticks % 15 == 0)
        if ticks % 30 == 0:
            show_places(race)
        ticks += 1
        yield 0
    for player in players:
        player.show_text("Time is up.")


def form_grid(race: Race) -> Iterator[float]:
    """Line the cars up on the route, a tick each. Players start at the back, so times compare."""
    route, players = race.route, race.lobby.players
    skills = enumerate(BOT_SKILLS[: max(GRID - len(players), 0)][::-1], start=1)
    race.racers = [Racer(player.name, player) for player in players]
    race.racers += [Racer(f"Bot {number}", skill=skill) for number, skill in skills]
    start = GRID_GAP * len(race.racers)
    count = max(round((route.length - start) / CHECKPOINT_GAP), 1)
    race.marks = [0.0] + [start + (route.length - start) * (n + 1) / count for n in range(count)]
    for place, racer in enumerate(race.racers[:]):
        if racer in race.racers:
            racer.metres = racer.best_metres = GRID_GAP * (place + 0.5)
            give_car(race, racer, PAINTS[place]).held = True
            if (player := racer.player) is not None:
                racer.home, player.protected = player.whereabouts, True
                player.show_objective(f"Race: {race.track}", "Follow the arrows.")
                take_wheel(racer)
                show_way(race, racer)
            yield 0


def give_car(race: Race, racer: Racer, paint: str) -> Vehicle:
    at, heading = race.route.point_at(racer.metres), race.route.heading_at(racer.metres)
    car = racer.car = mod.spawn_vehicle(MODEL, at, heading, paint=paint, lent=True)
    car.locked, racer.was_at = True, car.position
    if racer.player is None:
        car.drive(race.route, racer.skill)
    return car


def take_wheel(racer: Racer) -> None:
    if racer.player and racer.car and racer.car.driver is not racer.player:
        racer.player.enter(racer.car)


def follow(race: Race, racer: Racer, *, closely: bool) -> None:
    """Count a racer's checkpoints, in order, and see that they keep to their own car."""
    car = racer.car
    assert car is not None
    if not car.exists or car.is_wreck or dist(car.position, racer.was_at) > JUMP:
        put_back(race, racer, None if racer.player else racer.metres)
        return
    racer.was_at = car.position
    if racer.player is not None and car.driver is not racer.player:
        take_wheel(racer)
        racer.player.show_text("Stay in your car. /race leave gives up.")
    goal = race.marks[racer.passed + 1]
    if car.distance_to(race.route.point_at(goal)) < CHECKPOINT_RADIUS:
        racer.passed += 1
        racer.metres = max(racer.metres, goal - CHECKPOINT_RADIUS)
        (finish if racer.passed == len(race.marks) - 1 else show_way)(race, racer)
    elif closely:
        racer.metres = race.route.progress(car, race.marks[racer.passed] - CHECKPOINT_RADIUS, goal)
        if racer.metres > racer.best_metres + 3:
            racer.best_metres, racer.advanced_at = racer.metres, mod.time
        elif racer.player is None and mod.time - racer.advanced_at > BOT_PATIENCE:
            put_back(race, racer, min(racer.best_metres + 10, goal))
        elif racer.player is not None and mod.time - racer.advanced_at > PLAYER_PATIENCE:
            racer.player.show_text("You have been retired from the race.")
            leave(racer.player)


def put_back(race: Race, racer: Racer, metres: float | None = None) -> None:
    """Stand a racer on the route in a sound car, by default where its last checkpoint counted."""
    assert racer.car is not None
    metres = race.marks[racer.passed] - CHECKPOINT_RADIUS if metres is None else metres
    racer.metres = racer.best_metres = max(metres, GRID_GAP / 2)
    racer.advanced_at = racer.recovered_at = mod.time
    if not racer.car.exists:
        give_car(race, racer, racer.car.paint)
    car, route = racer.car, race.route
    car.repair()
    car.move_to(route.point_at(racer.metres), route.heading_at(racer.metres))
    racer.was_at = car.position
    if racer.player is None:
        car.drive(route.part(racer.metres - 1, route.length), racer.skill)
    take_wheel(racer)


@mod.command("race recover")
def recover(player: Player) -> None:
    """Go back to your last checkpoint, in a sound car."""
    racer = racer_of(player)
    if racer is None or races[0].started_at is None or racer.seconds is not None:
        raise RefusalError("You are not racing.")
    if mod.time - racer.recovered_at < RECOVERY_PAUSE:
        raise RefusalError("Wait a moment.")
    put_back(races[0], racer)


def show_way(race: Race, racer: Racer) -> None:
    if (player := racer.player) is None:
        return
    route, (last, *ahead) = race.route, race.marks[racer.passed : racer.passed + 4]
    player.show_route(route.part(last - 2 * CHECKPOINT_RADIUS, ahead[-1]), colour="orange")
    label, colour = ("Checkpoint", "orange") if ahead[1:] else ("Finish", "green")
    at = route.point_at(ahead[0])
    player.show_marker("checkpoint", at, label=label, radius=CHECKPOINT_RADIUS, colour=colour)


def standings(race: Race) -> list[tuple[int, str, str]]:
    """Put the racers in order, and return a row for each."""
    race.racers.sort(key=lambda each: (each.seconds or inf, -each.passed, -each.metres))
    return [
        (place, racer.name, "" if racer.seconds is None else clock(racer.seconds))
        for place, racer in enumerate(race.racers, start=1)
    ]


def show_places(race: Race) -> None:
    rows, is_closing = standings(race), race.ends_at - mod.time < CLOSING_SECONDS
    for place, racer in enumerate(race.racers, start=1):
        if (player := racer.player) is not None:
            player.show_table(race.track, rows)
            text = f"Checkpoint {racer.passed} of {len(race.marks) - 1}"
            if racer.seconds is None and mod.time - racer.advanced_at > BOT_PATIENCE:
                text += ". Stuck? /race recover"
            until, since = (race.ends_at, None) if is_closing else (None, race.started_at)
            title = f"Place {place} of {len(rows)}"
            player.show_objective(title, text, until=until, since=since)


def finish(race: Race, racer: Racer) -> None:
    assert race.started_at is not None
    place = 1 + sum(each.seconds is not None for each in race.racers)
    racer.seconds = seconds = round(mod.time - race.started_at, 2)
    mod.after(3, release, race, racer)
    if (player := racer.player) is None:
        return
    purse = min(PRIZE_PER_METRE * race.route.length, PRIZE_PER_SECOND * seconds)
    player.cash += (prize := round(purse * PRIZE_SHARE ** (place - 1)))
    race.ends_at = min(race.ends_at, mod.time + CLOSING_SECONDS)
    player.hide("route", "checkpoint")
    player.show_text(f"Place {place}, in {clock(seconds)}. You win ${prize:,}.", 5)
    news = keep_time(race, player, seconds)
    mod.tell(f"{player} finished {race.track} in place {place}, in {clock(seconds)}.{news}")


# Laying a route


@mod.command("race lay")
def lay(player: Player, name: str = "") -> None:
    """Lay a new track by driving it. /race done ends it."""
    if player.activity or player.vehicle is None:
        raise RefusalError("To lay a track, be free and in a vehicle, where the race is to start.")
    taken = {each.casefold() for each in (*LOOPS, *laid(), *(n for n, _ in laying.values()))}
    spare = (f"{player.name[:20]} {number}" for number in range(1, len(taken) + 2))
    name = name or next(each for each in spare if each.casefold() not in taken)
    if name.casefold() in taken or len(name) > 24:
        raise RefusalError("Choose a name of up to 24 characters that no other track has.")
    own = sum(each["by"] == player.id for each in laid().values())
    if own >= MOST_LAID_EACH or len(laid()) + len(laying) >= MOST_LAID:
        raise RefusalError("There is no room for another track: /race delete NAME")
    player.activity = "laying a track"
    player.show_objective(f"Laying {name}", "Drive the way. /race done ends it.")
    laying[player] = name, [player.position[:2]]


@mod.every(0.1)
def trace() -> None:
    for player, (name, points) in list(laying.items()):
        if (step := player.distance_to(points[-1])) > 20 or not player.is_alive:
            player.tell("A track must be driven all the way. Start it again.")
            leave(player)
        elif step > 4:
            points.append(player.position[:2])
            if (length := sum(map(dist, points, points[1:]))) > LONGEST:
                done(player)
            else:
                player.show_objective(f"Laying {name}", f"{length:.0f} m. /race done ends it.")


@mod.command("race done")
def done(player: Player) -> None:
    """End the track that you are laying, here."""
    if player not in laying:
        raise RefusalError("You are not laying a track: /race lay NAME")
    name, points = laying[player]
    if (length := sum(map(dist, points, points[1:]))) < SHORTEST:
        raise RefusalError(f"Drive on: a track needs {SHORTEST} m. /race leave gives it up.")
    laid()[name] = {"by": player.id, "points": [(round(x, 1), round(y, 1)) for x, y in points]}
    leave(player)
    mod.tell(f"{player} has laid a track of {length:.0f} m: /race start {name}")


@mod.command("race delete")
def delete(player: Player, track: str) -> None:
    """Delete a track that you have laid, with its times."""
    track, route = find_track(track)
    if track not in laid():
        raise RefusalError("That one belongs to the town.")
    if laid()[track]["by"] != player.id and not player.has_permission("races"):
        raise RefusalError("Only the player who laid a track can delete it.")
    del laid()[track]
    mod.store.pop(times_key(track, route), None)
    player.tell(f"{track} is gone.")


@mod.command("race", menu="Races")
def menu(player: Player) -> None:
    """Open the menu of races."""
    options: dict[str, Callable[..., None]] = {}
    if player in laying:
        options = {"End the track here": done, "Give it up": leave}
    elif races and player in lobby().players:
        if races[0].started_at is not None:
            options["Back to the last checkpoint"] = recover
        elif lobby().can_start(player):
            options["Start now"] = go
        options["Leave the race"] = leave
    else:
        if not races:
            options["Start a race"] = open_lobby
        elif lobby().is_open:
            options[f"Join {races[0].track}"] = join
        options |= {"Lay a track by driving it": lay, "Best times": show_times}
    player.show_menu("Races", options)
