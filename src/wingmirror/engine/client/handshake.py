"""The client's handshake: its hello, the server's welcome, and the download of the level."""

from math import inf

from wingmirror.engine.protocol import chunked_transfer, messages
from wingmirror.engine.protocol.channel import IDLE_TIMEOUT, Channel
from wingmirror.engine.protocol.handshake import Credentials, difference, game_fingerprint
from wingmirror.engine.protocol.versions import advice_on_games, with_advice
from wingmirror.engine.sim.game import Game
from wingmirror.errors import ProtocolError

# Seconds after which a receipt is repeated, in case it was lost.
RECEIPT_INTERVAL = 0.1


class Handshake:
    def __init__(self, game: Game, channel: Channel, name: str, credentials: Credentials) -> None:
        self.progress = 0.0
        self._game, self._channel = game, channel
        self._download: chunked_transfer.Download | None = None
        self._receipt_at = -inf
        first, self._hello_again = (
            messages.framed(
                credentials.hello(game_fingerprint(game.declaration), name, resuming=again)
            )
            for again in (False, True)
        )
        channel.stream_out += first

    def read_stream(self) -> str | None:
        """Read the server's messages on the stream, and return the reason if it said goodbye."""
        channel = self._channel
        while said := messages.take_message(channel.stream_in, messages.MAX_SERVER_MESSAGE_BYTES):
            if isinstance(said, messages.Goodbye):
                reason = with_advice(said.reason) or "the server hung up"
                if said.declaration is not None:
                    how = difference(said.declaration, self._game.declaration)
                    reason += f" ({how}): {advice_on_games(said.release)}"
                return messages.inert(reason)
            if not isinstance(said, messages.Welcome) or channel.hello_again is not None:
                raise ProtocolError("a message came out of turn")
            self._download = chunked_transfer.Download(said.level_bytes)
            channel.hello_again = self._hello_again
            channel.patience = IDLE_TIMEOUT + said.grace_seconds
        return None

    def fetch_level(self, now: float) -> bytes | None:
        """Take in the chunks that have arrived, and return the packed level once, when it is whole.

        That is one call after its last chunk, so that the last receipt leaves and a full progress
        bar is drawn before the long work of building it.
        """
        channel, download = self._channel, self._download
        if download is None:
            # Chunks that have overtaken the welcome wait for it.
            return None
        if (level := download.level) is not None:
            self._download, self.progress = None, 1.0
            return level
        arrived = list(filter(chunked_transfer.is_chunk_or_receipt, channel.datagrams_in))
        channel.datagrams_in.clear()
        for datagram in arrived:
            download.add(datagram)
        self.progress = download.progress
        if arrived or now - self._receipt_at >= RECEIPT_INTERVAL:
            channel.datagrams_out.append(download.receipt())
            self._receipt_at = now
        return None
