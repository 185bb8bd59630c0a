from typing import Literal

import pytest
from mod_stories import answer, modded
from stories import new_match, until

from wingmirror import WingmirrorError
from wingmirror.mods import Mod, Player, RefusalError


def talkative():
    mod = Mod("talk")

    @mod.command("fine")
    def fine(player, who: Player, amount=50, reason="speeding"):
        """Fine a player."""
        player.tell(repr((who.name, amount, reason)))

    @mod.command("set speed")
    def speed(player, limit: float | None, on=True, unit: Literal["mph", "kph"] = "kph"):
        player.tell(repr((limit, on, unit)))

    @mod.command
    def add(player, *numbers: int):
        if not numbers:
            raise RefusalError("Add what?")
        player.tell(sum(numbers))

    @mod.command("ban", "Ban someone.", permission="police", menu="Ban")
    def ban(player):
        player.tell("done")

    return mod


def test_words_become_arguments_by_the_signature_and_mistakes_get_the_usage():
    match, ann, bob, *_ = modded(talkative(), names=("ann", "Bob Lee", "anna"))
    usage = "Write it as /fine WHO [AMOUNT] [REASON]"
    for line, expected in {
        "/fine bo": "('Bob Lee', 50, 'speeding')",
        '  /FINE "bob lee" 7 it\'s too loud': "('Bob Lee', 7, \"it's too loud\")",
        "/fine ann": "('ann', 50, 'speeding')",
        "/fine an": f"Several names start with 'an'. {usage}",
        "/fine cy": f"Nobody here is 'cy'. {usage}",
        "/fine bob 1.5": f"'1.5' is not a whole number. {usage}",
        "/fine": usage,
        "/set speed 2.5 off MPH": "(2.5, False, 'mph')",
        "/set speed nan": "'nan' is not a number. Write it as /set speed LIMIT [ON] [UNIT]",
        "/set speed 1 no mph x": "Write it as /set speed LIMIT [ON] [UNIT]",
        "/add 1 2 3": "6",
        "/add": "Add what?",
        "/help": "Commands: /add /fine /set. /help NAME says more.",
        "/help /fine": "/fine WHO [AMOUNT] [REASON] Fine a player.",
        "/set": "/set speed LIMIT [ON] [UNIT]",
        "/fin": "There is no command /fin. Try /help fine",
    }.items():
        assert answer(match, ann, line) == expected
        match.run(0.15)
    assert bob.screen.chat == ["anna joined"]
    assert answer(match, ann, "hello") == "ann: hello"


def test_a_permission_guards_a_command_and_its_place_in_the_menu():
    match, ann, player = modded(talkative())
    refusal = "/ban needs the permission 'police'."
    assert (answer(match, ann, "/ban"), ann.screen.shortcuts) == (refusal, {})
    assert "no command" in answer(match, ann, "/reload talk")
    for permission in ("police", "admin"):
        match.mods.grant(player.id, permission)
        assert (answer(match, ann, "/ban"), ann.screen.shortcuts) == ("done", {"Ban": "/ban"})
        match.mods.revoke(player.id, permission)
        assert (answer(match, ann, "/ban"), ann.screen.shortcuts) == (refusal, {})


def test_a_flood_of_commands_is_cut_short():
    match, ann, _ = modded(talkative())
    for _ in range(40):
        ann.say("/add 1")
    match.run(1)
    assert 12 <= ann.screen.chat.count("1") <= 16


def test_without_mods_a_slash_is_chat():
    match = new_match()
    ann = match.join("ann")
    ann.say("/shrug")
    until(match, lambda: ann.screen.chat == ["ann: /shrug"])


async def waits(player):
    pass


def lists(player, things: list):
    pass


@pytest.mark.parametrize(
    ("declare", "advice"),
    [
        (lambda mod: mod.command("x")(lambda: None), "player first"),
        (lambda mod: mod.command("x")(lists), "annotate"),
        (lambda mod: mod.command("x", menu="X")(lambda player, n: None), "default"),
        (lambda mod: mod.command("x!")(lambda player: None), "cannot be called"),
        (lambda mod: mod.on_join(waits), "yield"),
        (lambda mod: mod.on_death(lambda player: None), r"\(player, killer\)"),
        (lambda mod: mod.every(lambda: None), r"@mod\.every\(1\)"),
        (lambda mod: mod.spawn_vehicle("car", (0, 0)), "on_start"),
    ],
)
def test_a_mistake_in_a_declaration_says_what_to_write(declare, advice):
    with pytest.raises(WingmirrorError, match=advice):
        declare(Mod("wrong"))


def test_a_command_with_no_name_is_called_after_its_function():
    mod = Mod("short")

    @mod.command(menu="Wave")
    def wave(player):
        player.tell("hello")

    match, ann, _ = modded(mod)
    assert answer(match, ann, "/wave") == "hello"
