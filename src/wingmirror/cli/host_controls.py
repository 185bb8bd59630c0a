"""Carries out what the host of `play` picks in the menu, in the server's process."""

from datetime import datetime

from wingmirror.city.rules.people.injuries import HouseRules
from wingmirror.city.rules.players.hosting import Announce, Gather, SetPlayerDamage
from wingmirror.cli.terminal import say
from wingmirror.engine import Host, WingmirrorError
from wingmirror.engine.recording.appender import next_in_series
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.engine.transport.key_files import home
from wingmirror.ops.host_requests import HostRequest, HostState, Verb

# These verbs need a game that has the city's action for them.
_ACTIONS: dict[Verb, type] = {"gather": Gather, "announce": Announce, "damage": SetPlayerDamage}


class HostControls:
    """Call its methods between ticks."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._recorder: Recorder | None = None
        self._recorded_to = ""

    def close(self) -> None:
        if self._recorder is not None:
            self._record()

    def answer(self, request: HostRequest) -> HostState:
        try:
            message = self._do(request)
        except WingmirrorError as error:
            message = str(error)
        host, recorder = self._host, self._recorder
        unsaved, unrecorded = host.save_problem, recorder and recorder.problem
        offered = [verb for verb, cls in _ACTIONS.items() if cls in host.world.game.actions]
        return HostState(
            message=message,
            verbs=("kick", "ban", "unban", "record", *offered),
            guests=tuple(
                (each.number, each.name)
                for each in host.players()
                if each.character != request.character
            ),
            bans=tuple({ban.id: ban.name for ban in host.server.admission.bans.all()}.items()),
            is_recording=recorder is not None,
            player_damage=host.world.fixture(HouseRules).player_damage,
            keeps_save=host.server.checkpoints is not None,
            save_trouble=f"The game is not being saved: {unsaved}." if unsaved else "",
            recording_trouble=f"The recording has stopped: {unrecorded}." if unrecorded else "",
            invite=host.invite,
            has_router_trouble=host.router_problem is not None,
        )

    def _do(self, request: HostRequest) -> str:
        host, argument = self._host, request.argument
        match request.verb:
            case "kick":
                return f"{host.kick(argument)[0].name} was removed, and may join again."
            case "ban":
                ids = {each.character: each.id for each in host.players()}
                banned = [each.id for each in host.players() if str(each.number) == argument]
                if ids.get(request.character) in banned:
                    return "That is another window of your own. Kick it instead."
                return f"{host.ban(argument).name} is banned."
            case "unban":
                return f"{host.unban(argument).name or argument} may join again."
            case "gather":
                others = [each for each in host.world.players if each != request.character]
                came = sum(host.server.act(Gather(each, request.character)) for each in others)
                return f"Brought {came} of {len(others)} to you."
            case "announce":
                host.server.act(Announce(argument))
            case "damage":
                host.server.act(SetPlayerDamage(not host.world.fixture(HouseRules).player_damage))
            case "record":
                return self._record()
        return ""

    def _record(self) -> str:
        """Start a recording in the data folder, or finish the one that is being made."""
        if (recorder := self._recorder) is not None:
            self._recorder = None
            recorder.close()
            say(f'To watch the recording, run: wingmirror replay "{self._recorded_to}"')
            return f"Recorded to {self._recorded_to}"
        path = home() / "recordings" / f"{datetime.now().astimezone():%Y%m%d-%H%M%S}.wmr"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            return f"Cannot record into {path.parent}: {error.strerror}."
        path = next_in_series(path) if path.exists() else path
        self._recorder, self._recorded_to = (
            Recorder(self._host.server, path, mid_game=True),
            str(path),
        )
        return "Recording."
