from dataclasses import dataclass, replace
from enum import IntEnum

from arena import ARENA, Keys

from wingmirror.engine import choice, flag, whole
from wingmirror.lab import Match
from wingmirror.lab.generic_bot import GenericBot


class Mood(IntEnum):
    CALM = 0
    CROSS = 1


@dataclass(frozen=True)
class EveryType(Keys):
    gear: int = whole(-1, 3)
    lights: bool = flag()
    mood: Mood = choice(Mood.CALM)


def inputs_of_a_bot(game, seconds, seed=0):
    match = Match(game=game)
    player = match.join("bot")
    bot, inputs = GenericBot(game, player.client, seed), []
    for _ in range(60 * seconds):
        bot.think()
        inputs.append(player.client.input)
        match.step()
    return inputs


def test_a_games_own_bot_is_asked_fifteen_times_a_second():
    asked = []
    game = replace(ARENA, bot=lambda world, puck: asked.append(puck) or Keys(x=1))
    assert inputs_of_a_bot(game, 2)[-1] == Keys(x=1)
    assert 28 <= len(asked) <= 32
    assert not asked[0].world.authoritative


def test_a_game_with_no_bot_gets_seeded_random_inputs_in_every_field():
    game = replace(ARENA, input=EveryType)
    inputs = inputs_of_a_bot(game, 8)
    for name in ("x", "fire", "gear", "lights", "mood"):
        assert len({getattr(each, name) for each in inputs}) > 1, name
    assert all(-1 <= each.x <= 1 and -1 <= each.gear <= 3 for each in inputs)
    assert inputs[:60] == inputs_of_a_bot(game, 1) != inputs_of_a_bot(game, 1, seed=1)
