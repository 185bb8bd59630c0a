"""Profiles: who is playing, under what name and in which team.

A character is an entity, which comes and goes. A profile lasts for as long as its player stays,
through respawns and resets. Every client has all of them, however far away their characters are.
"""

from collections.abc import Iterable, Iterator, Mapping

from wingmirror.engine.sim.entity import Entity
from wingmirror.errors import WingmirrorError

MAX_TEAM_LENGTH = 32

# An entity's id and generation, which together are never used again.
EntityKey = tuple[int, int]
# A profile as a client is told it: its number, name and team, and its character if that is known.
Listing = tuple[int, str, str | None, EntityKey | None]


class Profile:
    """One player. `World.player_of` and `World.profiles` give them."""

    __slots__ = ("_id", "_name", "_number", "_profiles", "_team", "character_key")

    def __init__(self, profiles: "Profiles", number: int, name: str, id: str | None = None) -> None:
        self._profiles, self._number, self._name, self._id = profiles, number, name, id
        self._team: str | None = None
        self.character_key: EntityKey | None = None

    def __repr__(self) -> str:
        return f"<player {self._number}, {self._name!r}, team {self._team!r}>"

    @property
    def number(self) -> int:
        """A count from 1 in order of joining, which no other player has in this run."""
        return self._number

    @property
    def name(self) -> str:
        return self._name

    @property
    def id(self) -> str | None:
        """The player's lasting id, which is the same at their next visit. A client has None."""
        return self._id

    @property
    def character(self) -> Entity | None:
        """The player's character, unless it has been despawned or this client has no twin of it."""
        if self.character_key is None:
            return None
        number, generation = self.character_key
        entity = self._profiles.entities.get(number)
        return entity if entity is not None and entity.generation == generation else None

    @property
    def team(self) -> str | None:
        """The name of the player's team, or None. Only the server may assign it."""
        return self._team

    @team.setter
    def team(self, team: str | None) -> None:
        if not self._profiles.authoritative:
            raise WingmirrorError(
                "a client changed a player's team, which only the server may change: "
                "ask for it in a request, or do it under `if world.authoritative`"
            )
        if team is not None and not (
            isinstance(team, str) and 0 < len(team) <= MAX_TEAM_LENGTH and team.isprintable()
        ):
            raise WingmirrorError(
                f"a team cannot be {team!r:.60}: give a name of 1 to {MAX_TEAM_LENGTH} printable "
                "characters, or None for no team"
            )
        if team != self._team:
            self._team = None if team is None else str.__str__(team)
            self._profiles.version += 1


class Profiles:
    """The profiles of one world, in order of joining."""

    def __init__(self, entities: Mapping[int, Entity], *, authoritative: bool) -> None:
        self.entities, self.authoritative = entities, authoritative
        # This rises with each change, so that those who pass them on need not compare them.
        self.version = 0
        self._by_number: dict[int, Profile] = {}
        self._by_character: dict[EntityKey | None, Profile] = {}
        self._last_number = 0

    def __iter__(self) -> Iterator[Profile]:
        return iter(self._by_number.values())

    def of(self, entity: Entity) -> Profile | None:
        """Return the profile of the player whose character an entity is, if it is one."""
        profile = self._by_character.get((entity.id, entity.generation))
        if profile is None and not self.authoritative and entity.is_player:
            # In a large game the list of players can arrive a few snapshots after the characters.
            profile = Profile(self, 0, "")
            profile.character_key = entity.id, entity.generation
        return profile

    def without_character(self, name: str) -> Profile | None:
        """Return the profile with a name, if its character is gone. No two players share a name."""
        return next((each for each in self if each._name == name and each.character is None), None)

    def give_character(self, name: str, lasting_id: str, character: Entity) -> None:
        """Note a player's new character on the server. With their first, they get a profile."""
        if (profile := self.without_character(name)) is None:
            self._last_number = number = self._last_number + 1
            profile = self._by_number[number] = Profile(self, number, name, lasting_id)
        self._by_character.pop(profile.character_key, None)
        profile.character_key = character.id, character.generation
        self._by_character[profile.character_key] = profile
        self.version += 1

    def remove(self, profile: Profile | None) -> None:
        if profile is not None:
            del self._by_number[profile.number], self._by_character[profile.character_key]
            self.version += 1

    def teams_as_bytes(self) -> bytes:
        """Return who is in which team, for a hash."""
        return "".join(f"{each.number} {each.team}\n" for each in self if each.team).encode()

    def listings(self) -> list[Listing]:
        return [(each.number, each.name, each.team, each.character_key) for each in self]

    def restore(self, listings: Iterable[Listing]) -> None:
        """Make a client's profiles those that the server lists. Each player keeps their object."""
        old, self._by_number, self._by_character = self._by_number, {}, {}
        for number, name, team, character_key in listings:
            profile = self._by_number[number] = old.get(number) or Profile(self, number, name)
            profile._team, profile.character_key = team, character_key
            self._by_character[character_key] = profile
        self.version += 1
