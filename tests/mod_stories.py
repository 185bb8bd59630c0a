"""The small steps that the tests of mods share."""

import sys

from stories import flat, until

from wingmirror.city.game import CITY
from wingmirror.engine.recording.reader import open_recording
from wingmirror.engine.recording.verify import verify
from wingmirror.lab import Match


def modded(*mods, names=("ann",), link=None, **parts):
    """Return a match on flat ground, its clients, and its first mod's view of each."""
    match = Match(flat(**parts), mods=mods)
    clients = [match.join(name, link, at=(10.0 * n, 0.0)) for n, name in enumerate(names)]
    return match, *clients, *match.mods[match.mods.entries[0].name].players


def answer(match, client, line):
    """Say a line, and return the new lines of the chat log."""
    before = len(client.screen.chat)
    client.say(line)
    until(match, lambda: len(client.screen.chat) > before, 2)
    return " ".join(client.screen.chat[before:])


def module_of(name):
    """Return the module of the mod that was last loaded from a file of this name."""
    return sys.modules[f"wingmirror_mod_{name}"]


def verifies(path):
    with open_recording(path) as recording:
        result = verify(recording, CITY)
        return result.differs_at is None and result.ticks == recording.ticks
