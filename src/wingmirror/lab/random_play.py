"""Random play: seeded players who do anything that a game allows, on links that misbehave.

It finds bugs outside the scenes that anybody thought of testing. The players are real clients in a
`Match`, and every frame of each is read and checked.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import dist, isfinite
from random import Random
from typing import Any

import numpy as np

from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.protocol.channel import IDLE_TIMEOUT
from wingmirror.engine.protocol.rows import GENERATION
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.errors import WingmirrorError
from wingmirror.lab.draw_probe import DrawProbe
from wingmirror.lab.link import Link
from wingmirror.lab.match import Match, Player
from wingmirror.lab.random_city import CityDirector
from wingmirror.lab.random_values import RandomInputs, RandomRequests


@dataclass(frozen=True, slots=True)
class RandomPlaySettings:
    """The constants that tune random play."""

    # The worst link. Each link's conditions are drawn uniformly up to these, and some are perfect.
    rtt_ms: float = 300
    jitter_ms: float = 40
    loss: float = 0.1
    loss_burst: float = 8
    # On an uneven link, each direction has at least this share of the round trip.
    least_delay_share: float = 0.1
    # Metres. The most that a forgiving `DrawProbe` may find of each sort of fault.
    pop: float = 0.25
    backward_step: float = 0.1
    hang: float = 0.5
    overlap: float = 0.3
    gap: float = 0.3
    # The mean time between mishaps. They come in shuffled rounds, so a short run has every sort.
    mishap_seconds: float = 1.5
    # The lengths of a cut or a freeze. The longest ends the connection, so the client resumes.
    outage_seconds: tuple[float, ...] = (0.05, 0.2, 0.2, 0.5, 0.5, 1, 1, 3, IDLE_TIMEOUT + 1)
    # A reset undoes all progress, so only one in this many rounds of mishaps has one.
    rounds_between_resets: int = 4
    requests_per_second: float = 2
    # A player switches between random input and the game's own bot about this often.
    bot_seconds: float = 5
    # Ticks between the checks that walk a whole world.
    check_ticks: int = 30
    # The run ends with `calm_seconds` of perfect links. Each client must then know every entity
    # within `known_within` metres of its player, and none that has been despawned.
    calm_seconds: float = 5
    known_within: float = 50


RANDOM_PLAY = RandomPlaySettings()


class RandomPlayError(WingmirrorError):
    """Random play met an exception or a broken invariant. The message says how to repeat it."""


@dataclass(slots=True, eq=False)
class _RandomControls:
    """What decides one player's inputs and requests, and what judges their frames."""

    inputs: RandomInputs
    requests: RandomRequests
    probe: DrawProbe
    follows_bot: bool = False
    frozen_until: int = 0


def play_at_random(
    game: Game = CITY,
    level: Any = None,
    *,
    seed: int = 0,
    seconds: float = 60,
    players: int = 4,
    each_step: Callable[[Match, Random], None] | None = None,
) -> Counter[str]:
    """Play a game at random, and return how often each sort of thing happened.

    `each_step` is called before every step, to set up scenes or to check rules of your own.
    Raises `RandomPlayError` at the first exception or broken invariant.
    """
    if not isinstance(game, Game):
        raise WingmirrorError(f"cannot play a {type(game).__name__}: give the Game first")
    if not (isfinite(seconds) and seconds > 0 and players >= 1):
        raise WingmirrorError("random play needs seconds= above zero, and players= of 1 or more")
    play = _RandomMatch(game, level, seed, players, each_step)
    try:
        play.play(seconds)
    except (KeyboardInterrupt, SystemExit):
        raise
    # A panic in Rapier is not an `Exception`.
    except BaseException as fault:
        raise RandomPlayError(
            f"random play of {game.name} failed after {play.steps * DT:.2f} s, with "
            f"{type(fault).__name__}: {fault}\nTo repeat it, with the same game and level: "
            f"play_at_random(..., seed={seed!r}, seconds={seconds!r}, players={players})"
        ) from fault
    return play.counts


class _RandomMatch(Match):
    """A match whose players act and are checked in every step, even while another is joining."""

    def __init__(
        self,
        game: Game,
        level: Any,
        seed: int,
        max_players: int,
        each_step: Callable[[Match, Random], None] | None,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.steps = 0
        self._play_rng = Random(f"random play {seed}")
        is_city = game.kinds == CITY.kinds
        self._director = CityDirector(game, self.counts, self._play_rng) if is_city else None
        super().__init__(level, seed, game=self._director.game if self._director else game)
        self._max_players, self._each_step = max_players, each_step
        self._controls: dict[Player, _RandomControls] = {}
        self._frozen_until = 0
        self._is_calm = False

    def play(self, seconds: float) -> None:
        end, rounds = round(seconds * TICK_RATE), 0
        while len(self.players) < self._max_players:
            self._join()
        while self.steps < end:
            mishaps = [self._leave, self._join, self._join, self._cut_link, self._change_link]
            mishaps += [self._freeze_client, self._freeze_server]
            if rounds % RANDOM_PLAY.rounds_between_resets == 0:
                mishaps.append(self._reset)
            rounds += 1
            self._play_rng.shuffle(mishaps)
            while mishaps and self.steps < end:
                self.run(self._play_rng.uniform(0, 2 * RANDOM_PLAY.mishap_seconds))
                mishaps.pop()()
        self._calm_down()

    def step(self) -> None:
        self.steps += 1
        self.paused = self.steps < self._frozen_until
        for player, controls in self._controls.items():
            player.paused = self.steps < controls.frozen_until
        running = [player for player in self._controls if not player.paused]
        if not self._is_calm:
            directed = self._director.direct(self.world, running) if self._director else set()
            for player in running:
                if player not in directed:
                    self._act(player.client, self._controls[player])
            if self._each_step is not None:
                self._each_step(self, self._play_rng)
        super().step()
        for player in running:
            self._observe(player.client, self._controls[player])
        if self.steps % RANDOM_PLAY.check_ticks == 0:
            check_invariants(self.world)
            for player in running:
                check_invariants(player.client.world)

    def _act(self, client: Client, controls: _RandomControls) -> None:
        """Set a client's input, and sometimes send a request."""
        game, rng = self.world.game, self._play_rng
        controls.follows_bot ^= rng.random() < DT / RANDOM_PLAY.bot_seconds
        character = client.world.get(client.character)
        if controls.follows_bot and game.bot is not None and character is not None:
            client.input = game.bot(client.world, character)
        else:
            client.input = controls.inputs.next_tick()
        if game.requests and rng.random() < DT * RANDOM_PLAY.requests_per_second:
            controls.requests.remember(rng.choice([client.character, *client.replica.ids.tolist()]))
            try:
                request = controls.requests.draw()
                game.request_registry.encode(request)
            except (TypeError, ValueError, WingmirrorError):
                # It is too large, or its own class refuses it, so no client could send it.
                return
            client.request(request)
            self.counts[f"request {type(request).__name__}"] += 1

    def _observe(self, client: Client, controls: _RandomControls) -> None:
        """Read from a client all that a program would read in one frame, and check it."""
        _require(client.ended is None, f"{client.name} was disconnected: {client.ended}")
        _require(not client.stats.malformed, f"{client.name} could not read a snapshot")
        frame, world = client.frame(), client.world
        self.counts["frame"] += 1
        lengths = np.linalg.norm(frame.poses[:, 3:], axis=1)
        _require(bool(np.isfinite(frame.poses).all()), f"{client.name} drew a pose that is NaN")
        _require(bool((abs(lengths - 1) < 0.01).all()), f"{client.name} drew a bad rotation")
        _require(bool((np.diff(frame.ids) > 0).all()), f"{client.name} drew an entity twice")
        controls.probe.observe(frame)
        for fault, offence in controls.probe.worst.items():
            if offence.metres > getattr(RANDOM_PLAY, fault):
                raise AssertionError(f"{client.name} drew {offence}")
        for effect in client.take_effects():
            self.counts[f"effect {effect.name}"] += 1
        for event in client.take_events():
            self.counts[f"event {type(event).__name__}"] += 1
            controls.requests.remember(event)
            if self._director is not None:
                self._director.count_event(self.world, client, event)
        if self.steps % RANDOM_PLAY.check_ticks == 0 and client.character in frame:
            x, y, z = frame[client.character].position
            client.ray((x, y, z), (0.6, 0.8, 0.0), 100)
            if world.game.caption is not None:
                world.game.caption(world, world[client.character])

    def _random_link(self, link: Link) -> Link:
        rng, worst = self._play_rng, RANDOM_PLAY
        link.rtt_ms = rng.choice((0, worst.rtt_ms, *[rng.uniform(0, worst.rtt_ms)] * 4))
        is_rough = rng.random() < 0.7
        link.jitter_ms = is_rough * rng.uniform(0, worst.jitter_ms)
        link.loss, link.duplicate = (is_rough * rng.uniform(0, worst.loss) for _ in range(2))
        link.loss_burst = rng.choice((None, rng.uniform(1, worst.loss_burst)))
        link.up_ms = link.down_ms = None
        if rng.random() < 0.5:
            share = rng.uniform(worst.least_delay_share, 1 - worst.least_delay_share)
            link.up_ms, link.down_ms = link.rtt_ms * share, link.rtt_ms * (1 - share)
        return link

    def _outage_seconds(self) -> float:
        return self._play_rng.choice(RANDOM_PLAY.outage_seconds)

    def _join(self) -> None:
        if len(self.players) >= self._max_players:
            return
        rng, game = self._play_rng, self.world.game
        self.counts["join"] += 1
        self._frozen_until = 0
        player = self.join(
            f"player {self.counts['join']}",
            self._random_link(Link()),
            remotes="interpolated" if rng.random() < 0.2 else "predicted",
        )
        player.clock_rate = rng.uniform(0.995, 1.005)
        self._controls[player] = _RandomControls(
            RandomInputs(game, rng),
            RandomRequests(game, rng),
            DrawProbe(self, player, forgiving=True),
        )

    def _leave(self) -> None:
        player = self._play_rng.choice(self.players)
        del self._controls[player]
        self.leave(player)
        self.counts["leave"] += 1
        if not self.players:
            self._join()

    def _cut_link(self) -> None:
        self._play_rng.choice(self.players).link.cut(self._outage_seconds())
        self.counts["link cut"] += 1

    def _change_link(self) -> None:
        self._random_link(self._play_rng.choice(self.players).link)
        self.counts["link change"] += 1

    def _freeze_client(self) -> None:
        controls = self._controls[self._play_rng.choice(self.players)]
        controls.frozen_until = self.steps + round(self._outage_seconds() * TICK_RATE)
        self.counts["client freeze"] += 1

    def _freeze_server(self) -> None:
        self._frozen_until = self.steps + round(min(self._outage_seconds(), 3) * TICK_RATE)
        self.counts["server freeze"] += 1

    def _reset(self) -> None:
        self.server.reset()
        self.counts["reset"] += 1

    def _calm_down(self) -> None:
        """Make every link perfect, release the controls, and check that each client catches up."""
        self._is_calm, self._frozen_until = True, 0
        for player, controls in self._controls.items():
            controls.frozen_until, player.input = 0, self.world.game.input()
            player.link.cut(0)
            player.link.rtt_ms = player.link.jitter_ms = player.link.loss = 0
            player.link.up_ms = player.link.down_ms = None
        self.run(RANDOM_PLAY.calm_seconds - 1)
        # Entities come and go, so only what was true for the whole last second is checked.
        existed, always_near = set(), {player: self._near(player) for player in self.players}
        for _ in range(TICK_RATE):
            self.step()
            existed |= {(number, self.world[number].generation) for number in self.world}
            always_near = {
                player: near & self._near(player) for player, near in always_near.items()
            }
        for player, near in always_near.items():
            name, replica = player.client.name, player.client.replica
            generations = replica.rows[replica.ids, GENERATION].tolist()
            known = set(zip(replica.ids.tolist(), generations, strict=True))
            _require(
                not known - existed,
                f"{name} still knows {sorted(known - existed)}, which have gone",
            )
            _require(not near - known, f"{name} never learned of {sorted(near - known)} nearby")

    def _near(self, player: Player) -> set[tuple[int, int]]:
        """Return the id and generation of each entity near a player that they may know of."""
        world = self.world
        if (character := world.get(player.character)) is None:
            return set()
        return {
            (entity.id, entity.generation)
            for entity in map(world.__getitem__, world)
            if dist(entity.position, character.position) < RANDOM_PLAY.known_within
            and world.can_see(character, entity)
        }


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
