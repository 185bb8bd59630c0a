"""Each player's lasting records, the scores that the player list shows, and who killed whom."""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

from wingmirror.chat import Absent, ChatState, RollCall
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.engine import Entity, World

# So many players' scores fit into one event, and a client keeps so many lines of the kill feed.
_SCORES_PER_EVENT, _KILLS_KEPT = 16, 5
_LARGEST_SCORE = 2**31 - 1


class Score(NamedTuple):
    """The records that everyone is shown. Each has the name of its field."""

    kills: int = 0
    deaths: int = 0
    jobs: int = 0


@dataclass(frozen=True, slots=True)
class Scores:
    """An event with the scores of some players: a character's id, and then its `Score`."""

    rows: tuple[tuple[int, int, int, int], ...]


@dataclass(frozen=True, slots=True)
class Killed:
    """An event that tells of a player's death. `killer` is a character's id, or None."""

    victim: int
    killer: int | None
    cause: Cause


def of(world: World, character: Entity) -> dict[str, Any]:
    """Return a player's records by name, on the server. A change to them is saved."""
    profile = world.player_of(character)
    if profile is None or not profile.id:
        return {}
    records: dict[str, Any] = world.store.table("records").setdefault(profile.id, {})
    return records


def add(world: World, character: Entity, name: str, amount: int = 1) -> None:
    """Add to one of a player's records, and tell everyone if the player list shows it."""
    records = of(world, character)
    records[name] = records.get(name, 0) + amount
    if name in Score._fields:
        _announce(world, character)


def _announced(_: World) -> dict[Entity, tuple[int, int, int, int]]:
    """Create the `World.part` that holds the row of `Scores` last sent for each character."""
    return {}


def _announce(world: World, character: Entity) -> None:
    """Tell everyone a player's scores, if they have any."""
    profile = world.player_of(character)
    if not (records := profile and profile.id and world.store.table("records").get(profile.id)):
        return
    kills, deaths, jobs = (min(int(records.get(n, 0)), _LARGEST_SCORE) for n in Score._fields)
    if kills or deaths or jobs:
        row = world.part(_announced)[character] = character.id, kills, deaths, jobs
        world.send(Scores((row,)))


def joined(world: World, character: Entity) -> None:
    """Tell everyone a new player's scores, and tell that player everyone's."""
    _announce(world, character)
    resumed(world, character)


def resumed(world: World, character: Entity) -> None:
    announced = world.part(_announced)
    for gone in [each for each in announced if world.players.get(each.id) is not each]:
        del announced[gone]
    rows = tuple(announced.values())
    for start in range(0, len(rows), _SCORES_PER_EVENT):
        world.send(Scores(rows[start : start + _SCORES_PER_EVENT]), to=character)


def count_death(world: World, victim: Entity, killer: Entity | None, cause: Cause) -> None:
    """Count a player's death, and the kill if it was another player's, and tell everyone."""
    add(world, victim, "deaths")
    if killer is not None and killer is not victim:
        add(world, killer, "kills")
    world.send(Killed(victim.id, None if killer is None else killer.id, cause))


# What befell a player, if it was another's doing and if it was not.
_DEATHS = {
    Cause.NONE: ("{killer} killed {victim}", "{victim} died"),
    Cause.CAR: ("{killer} ran over {victim}", "{victim} was run over"),
    Cause.SHOT: ("{killer} shot {victim}", "{victim} was shot"),
    Cause.BLAST: ("{killer} blew up {victim}", "{victim} blew up"),
    Cause.FIRE: ("{killer} burned {victim}", "{victim} burned"),
}


class Scoreboard:
    """A client's `World.part` with the scores, by character id, and the latest deaths."""

    def __init__(self, _: World) -> None:
        self.scores: dict[int, Score] = {}
        # Each is a line of text, after the client's tick at which it was told.
        self.kills: deque[tuple[int, str]] = deque(maxlen=_KILLS_KEPT)


def told(world: World, event: object) -> None:
    """Update a client's scoreboard from an event."""
    match event:
        case RollCall():
            world.part(Scoreboard).scores.clear()
        case Absent(character):
            world.part(Scoreboard).scores.pop(character, None)
        case Scores(rows):
            world.part(Scoreboard).scores |= {row[0]: Score(*row[1:]) for row in rows}
        case Killed(victim, killer, cause):
            names = world.part(ChatState).names
            line = _DEATHS[cause][killer is None or killer == victim].format(
                victim=names.get(victim, "?"),
                killer=names.get(-1 if killer is None else killer, "?"),
            )
            world.part(Scoreboard).kills.append((world.tick, line))


EVENTS = (Scores, Killed)
