"""Checks that an evening with the shipped mods works, and that a restart forgets none of it.

Scripted players on the poor link race, fight a derby and buy cars. They use only what a person has:
the menus, the chat, what is on their screen, and their controls.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from math import dist
from pathlib import Path
from tempfile import TemporaryDirectory

from wingmirror.bench import scenes
from wingmirror.bench.report import Report
from wingmirror.city.rules.items.bags import Item, count_of
from wingmirror.city.rules.messages import private_state
from wingmirror.city.rules.modding.screen import Screen, ShowMarker, ShowObjective, ShowRoute
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.racing import RACING, Racer, Rammer
from wingmirror.engine.sim.time import TICK_RATE
from wingmirror.errors import WingmirrorError
from wingmirror.lab.match import Match, Player
from wingmirror.level import Level
from wingmirror.mods.loading import SHIPPED

NAMES = ("ann", "bob", "cy", "dee")
TRACK = "Sprint"
# Simulated seconds after which a race or a derby counts as not finished.
TIMEOUT_SECONDS = 600
# A scripted player who is told that they are stuck waits this long before asking to be put back.
_PATIENCE_TICKS = 4 * TICK_RATE


class Contestant:
    """Drives a player's car along the route on their screen, or into the others in the ring."""

    def __init__(self, player: Player, skill: float) -> None:
        self.recoveries = 0
        self._player, self._skill = player, skill
        self._route: list[ShowRoute] = []
        self._racer: Racer | None = None
        self._rammer = Rammer(None, skill)
        self._stuck_ticks = 0

    def think(self) -> None:
        client = self._player.client
        world, screen = client.world, client.world.part(Screen)
        car = None if client.controlled is None else world.get(client.controlled)
        ring = next((each for each in screen.every(ShowMarker) if each.label == "Derby"), None)
        if isinstance(car, CityVehicle) and (route := screen.every(ShowRoute)):
            if self._racer is None or route != self._route:
                points = [point for each in route for point in each.points]
                # A person does not brake for the finish line.
                (ax, ay), (bx, by) = points[-2:]
                reach = 15 / dist((ax, ay), (bx, by))
                points.append((bx + (bx - ax) * reach, by + (by - ay) * reach))
                self._route, self._racer = route, Racer(points, self._skill)
            client.input = self._racer.controls(world, car)
            self._recover(any("Stuck" in each.text for each in screen.every(ShowObjective)))
        elif isinstance(car, CityVehicle) and ring is not None:
            rivals = [
                each
                for each in world.every(CityVehicle)
                if each is not car and each.locked and each.riders and not each.held
            ]
            nearest = min(rivals, key=lambda each: dist(each.position, car.position), default=None)
            is_outside = dist(car.position[:2], ring.at) > ring.metres
            self._rammer.target = ring.at if is_outside else nearest
            client.input = self._rammer.controls(world, car)
        else:
            client.input = world.game.input()

    def _recover(self, is_stuck: bool) -> None:
        self._stuck_ticks = (self._stuck_ticks + RACING.think_ticks) * is_stuck
        if self._stuck_ticks > _PATIENCE_TICKS:
            self._stuck_ticks, self.recoveries = 0, self.recoveries + 1
            self._player.say("/race recover")


def play_until(
    match: Match, contestants: Sequence[Contestant], is_done: Callable[[], object], seconds: float
) -> None:
    """Let the contestants drive until something is so, or raise an error if it takes too long."""
    for _ in range(round(seconds * TICK_RATE / RACING.think_ticks)):
        if is_done():
            return
        for contestant in contestants:
            contestant.think()
        for _ in range(RACING.think_ticks):
            match.step()
    raise WingmirrorError(f"the evening stopped: ann's screen shows {match.players[0].screen}")


def use_menus(match: Match, player: Player, shortcut: str, *options: str) -> None:
    """Open a mod's menu from the game's, and take an option from each menu that follows."""

    def wait_for(is_done: Callable[[], object]) -> None:
        play_until(match, (), is_done, 10)

    wait_for(lambda: shortcut in player.screen.shortcuts)
    player.say(player.screen.shortcuts[shortcut])
    for option in options:
        wait_for(lambda: any(each.startswith(option) for each in player.screen.options))  # noqa: B023
        menu = player.client.world.part(Screen).menu
        player.choose(option)
        wait_for(lambda: player.client.world.part(Screen).menu != menu)  # noqa: B023


def _take_part(match: Match, contestants: Sequence[Contestant], menu: str, *start: str) -> None:
    """Have the first player open a lobby and the others join it, and play until it is over."""
    first, *others = match.players
    use_menus(match, first, menu, *start)
    for player in others:
        use_menus(match, player, menu, "Join")
    use_menus(match, first, menu, "Start now")
    players = match.mods["races"].players
    play_until(match, contestants, lambda: not any(p.activity for p in players), TIMEOUT_SECONDS)
    match.run(1)


@dataclass(frozen=True, slots=True)
class Belongings:
    """What one player has to show for the evening."""

    cash: int
    car: str | None
    best_time: str | None


def _cash(player: Player) -> int:
    return count_of(private_state(player.client.world).pockets.stacks, Item.CASH)


def _belongings(match: Match) -> list[Belongings]:
    """Return each player's cash and time as their own client shows them, and their car."""
    found, title = [], f"Best times: {TRACK}"
    for player, own in zip(match.players, match.mods["dealer"].players, strict=True):
        use_menus(match, player, "Races", "Best times", TRACK)
        play_until(match, (), lambda: title in player.screen.tables, 10)  # noqa: B023
        times = [row[2] for row in player.screen.tables[title] if row[1:2] == (own.name,)]
        car = f"{own.car.paint} {own.car.model}" if own.car else None
        found.append(Belongings(_cash(player), car, next(iter(times), None)))
    return found


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    race_prize: int
    recoveries: int
    derby_prize: int
    before: Belongings
    after: Belongings

    @property
    def is_whole(self) -> bool:
        has_all = self.race_prize and self.derby_prize and self.before.car and self.before.best_time
        return bool(has_all) and self.after == self.before


def play_evening(level: Level, save: Path, names: Sequence[str] = NAMES) -> list[Result]:
    """Race, fight a derby and buy cars; then start the server again and look at what is left."""
    with Match(level, mods=SHIPPED, save=save) as match:
        players = [match.join(name, scenes.poor_link(), identity=name) for name in names]
        contestants = [Contestant(each, 1 - 0.05 * rank) for rank, each in enumerate(players)]
        _take_part(match, contestants, "Races", "Start a race", TRACK)
        race_prizes = [_cash(player) for player in players]
        _take_part(match, contestants, "Demolition derby", "Start a derby")
        totals = [_cash(player) for player in players]
        for player in players:
            use_menus(match, player, "Dealer", "Buy a car", "Hatchback")
        match.run(1)
        before = _belongings(match)
    with Match(level, mods=SHIPPED, save=save) as match:
        for name in names:
            match.join(name, scenes.poor_link(), identity=name)
        after = _belongings(match)
    return [
        Result(name, race_prizes[n], contestants[n].recoveries, totals[n] - race_prizes[n], *kept)
        for n, (name, *kept) in enumerate(zip(names, before, after, strict=True))
    ]


def run(level: Level | None = None) -> Report:
    level = Level.city() if level is None else level
    with TemporaryDirectory() as folder:
        results = play_evening(level, Path(folder) / "evening.sqlite")
    return Report(
        f"An evening in {level.name}",
        ("Player", "Race", "Recoveries", "Prizes", "Car", "Cash", "After a restart"),
        [
            (
                each.name,
                each.before.best_time or "not finished",
                str(each.recoveries),
                f"${each.race_prize} + ${each.derby_prize}",
                each.before.car or "none",
                f"${each.before.cash}",
                "the same" if each.after == each.before else str(each.after),
            )
            for each in results
        ],
        {"level": level.name, "players": [asdict(each) for each in results]},
        all(each.is_whole for each in results),
        "Four scripted players and two bots, on the poor link and in the level's full traffic. "
        f"They race {TRACK}, fight a derby of three rounds, and each buy a hatchback. Then the "
        "server is started again on its save.",
    )
