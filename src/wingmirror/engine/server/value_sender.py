"""The sender of large values: which of them each client may have, and its next pieces of those.

A client is offered the list of players, and each text or list of records whose column it is sent.
So interest, visibility and `seen_by` apply to a value exactly as they do to its entity's row.
"""

from dataclasses import dataclass, field

import numpy as np
from msgspec import Raw

from wingmirror.columns import Ints, grown
from wingmirror.engine.kernels import Bytes1
from wingmirror.engine.protocol.large_values import PLAYER_LIST, LargeValue
from wingmirror.engine.protocol.messages import encode
from wingmirror.engine.protocol.rows import GENERATION, OWNER
from wingmirror.engine.server.capture import WORD_BITS, EntityTable
from wingmirror.engine.server.congestion_control import is_limiting
from wingmirror.engine.server.field_filter import FieldFilter
from wingmirror.engine.server.interest_management import Interest
from wingmirror.engine.server.session import Session
from wingmirror.engine.server.value_transfer import Piece, ValueTransfer
from wingmirror.engine.sim.world import World

# The most of a snapshot that large values take. When its messages take much of it, or the link is
# congested, they get less, but always enough for one piece.
MOST_BYTES, LEAST_BYTES = 400, 160
# What they may take together with the messages.
_SHARED_BYTES = 560
# The key of the list of players in a transfer. The other keys are cells.
_PLAYER_LIST_KEY = -1
_NO_BYTES = np.zeros(0, np.uint8)


@dataclass(slots=True)
class _Recipient:
    session: Session
    transfer: ValueTransfer = field(default_factory=ValueTransfer)
    # The list of players that it was last offered, and what that was made from.
    player_list: LargeValue = field(default=LargeValue(0, 0, PLAYER_LIST, 0, b""))
    listed: tuple[int, bytes] = (-1, b"")


class ValueSender:
    def __init__(
        self, world: World, table: EntityTable, interest: Interest, columns: FieldFilter, slots: int
    ) -> None:
        self._profiles, self._table = world.entities.profiles, table
        self._interest, self._filter = interest, columns
        self._hides = world.game.visible is not None
        self._recipients: dict[int, _Recipient] = {}
        # By slot and cell, the stamp of the value that the client was offered, or 0.
        self._offered = np.zeros((slots, 0), np.int64)
        # The players as of one version of the profiles, and their characters' keys.
        self._version, self._listings = -1, self._profiles.listings()
        self._characters = np.zeros(0, np.int64)

    def update(self, sessions: list[Session], slots: Ints) -> None:
        """Offer some clients what is new to them. Call this whenever their interest is updated."""
        if self._version != self._profiles.version:
            self._version, self._listings = self._profiles.version, self._profiles.listings()
            self._characters = np.array([key or (0, -1) for *_, key in self._listings], np.int64)
        known = None
        if self._hides:
            ids, generations = self._characters.reshape(-1, 2).T
            known = self._sees(slots, ids) & (self._table.rows[ids, GENERATION] == generations)
        for index, session in enumerate(sessions):
            recipient = self._recipients.get(session.slot)
            if recipient is None or recipient.session is not session:
                recipient = self._recipients[session.slot] = _Recipient(session)
                self._offered[session.slot] = 0
            listed = self._version, b"" if known is None else known[index].tobytes()
            if listed != recipient.listed:
                self._offer_player_list(recipient, listed)
        if len(self._table.values.stamps):
            self._offer_fields(sessions, slots)

    def _sees(self, slots: Ints, ids: Ints) -> Ints:
        """Return 1 for each of some clients and each of some ids, if the one sees the other."""
        seen: Ints = self._interest.sets.visible[slots][:, ids // WORD_BITS] >> ids % WORD_BITS & 1
        return seen

    def _offer_player_list(self, recipient: _Recipient, listed: tuple[int, bytes]) -> None:
        listings, recipient.listed = self._listings, listed
        if self._hides:
            # Which entity a player is, and when that changes, is news of the entity.
            known = np.frombuffer(listed[1], np.int64).tolist()
            listings = [
                (number, name, team, key if is_known else None)
                for (number, name, team, key), is_known in zip(listings, known, strict=True)
            ]
        if (data := encode(listings)) != (old := recipient.player_list).data:
            recipient.player_list = old._replace(revision=old.revision + 1, data=data)
            recipient.transfer.offer(_PLAYER_LIST_KEY, recipient.player_list, is_urgent=True)

    def _offer_fields(self, sessions: list[Session], slots: Ints) -> None:
        values = self._table.values
        if self._offered.shape[1] < len(values.stamps):
            self._offered = grown(self._offered, len(self._offered), len(values.stamps))
        allowed = self._sees(slots, values.ids)
        if self._filter.is_used:
            allowed &= ~(self._filter.state.masks[slots[:, None], values.ids] >> values.columns)
        stamps = allowed * values.stamps
        indices, cells = np.nonzero(stamps != self._offered[slots])
        self._offered[slots] = stamps
        owners = self._table.rows[values.ids[cells], OWNER] - 1
        news = (each.tolist() for each in (indices, cells, stamps[indices, cells], owners))
        for index, cell, stamp, owner in zip(*news, strict=True):
            session = sessions[index]
            transfer = self._recipients[session.slot].transfer
            if stamp:
                # What the player owns is predicted, and so should arrive with its row.
                transfer.offer(cell, values.values[cell], is_urgent=owner == session.character)
            else:
                transfer.withdraw(cell)

    def choose(self, sessions: list[Session], messages: list[bytes]) -> dict[int, list[Piece]]:
        """Return the pieces for the snapshots that have any, by their clients' indices in a list.

        `messages` are the encoded messages that are to be in those snapshots.
        """
        chosen = {}
        for index, session in enumerate(sessions):
            transfer = self._recipients[session.slot].transfer
            if transfer.is_busy and not session.is_away:
                newest, rate = session.connection.inputs, session.connection.send_rate
                transfer.acknowledge(int(newest.ack_tick), int(newest.ack_bits))
                room = 0 if is_limiting(rate) else _SHARED_BYTES - len(messages[index])
                if pieces := transfer.choose(min(max(room, LEAST_BYTES), MOST_BYTES)):
                    chosen[index] = pieces
        return chosen

    def sent(self, session: Session, tick: int, pieces: list[Piece]) -> None:
        self._recipients[session.slot].transfer.sent(tick, pieces)


def encode_pieces(chosen: dict[int, list[Piece]], ends: Ints) -> Bytes1:
    """Return each client's array of pieces, end to end, and fill in where each one ends."""
    if not chosen:
        return _NO_BYTES
    data = bytearray()
    for index, pieces in chosen.items():
        data += encode([Raw(each.data) for each in pieces])
        ends[index:] = len(data)
    return np.frombuffer(data, np.uint8)
