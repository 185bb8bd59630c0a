"""The handshake: what a client's hello proves about its player and its game, and the checks."""

import hashlib
import secrets
from dataclasses import dataclass, field

import msgspec
import xxhash
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from wingmirror.engine.protocol import messages
from wingmirror.engine.protocol.messages import Hello
from wingmirror.errors import WingmirrorError

KEY_BYTES = 32
TOKEN_BYTES = 16
# A token for an admission hook must fit in a hello.
MAX_ADMISSION_TOKEN_BYTES = 3000
_PROCESS = secrets.token_bytes(8)


def new_key() -> bytes:
    """Return a new private key for a player."""
    return secrets.token_bytes(KEY_BYTES)


@dataclass(frozen=True, slots=True, repr=False)
class Credentials:
    """All that a client needs to be admitted, and to resume its session later."""

    # The player's private key, which their clients share.
    key: bytes = field(default_factory=new_key)
    # From the invite: the hash of the server's certificate, and a private server's secret.
    fingerprint: str = ""
    secret: str = ""
    # These tell this client from the player's others, and this process from one that has crashed.
    token: bytes = field(default_factory=lambda: secrets.token_bytes(TOKEN_BYTES))
    process: bytes = _PROCESS
    # This is for the server's admission hook, which a client that is resuming has already passed.
    admission_token: str = ""

    def __post_init__(self) -> None:
        token = self.admission_token
        # The message must not quote the token.
        if not (
            isinstance(token, str)
            and not any("\ud800" <= each <= "\udfff" for each in token)
            and len(token.encode()) <= MAX_ADMISSION_TOKEN_BYTES
        ):
            raise WingmirrorError(
                f"that token cannot be sent: give a str of {MAX_ADMISSION_TOKEN_BYTES:,} bytes at "
                "most, in UTF-8"
            )

    def hello(self, game: int, name: str, *, resuming: bool = False) -> Hello:
        key = Ed25519PrivateKey.from_private_bytes(self.key)
        return Hello(
            messages.PROTOCOL_VERSION,
            game,
            name,
            secret=self.secret,
            key=key.public_key().public_bytes_raw(),
            proof=key.sign(_claim(self.fingerprint, self.token)),
            token=self.token,
            process=self.process,
            resuming=resuming,
            admission_token="" if resuming else self.admission_token,
        )


def _claim(fingerprint: str, token: bytes) -> bytes:
    """Return what a player signs. It names the server, so no server can reuse it at another."""
    return b"wingmirror player\0" + fingerprint.encode() + b"\0" + token


def proven_id(hello: Hello, fingerprint: str) -> str | None:
    """Return the lasting id of the player who said hello, or None if they do not hold its key."""
    if len(hello.token) != TOKEN_BYTES:
        return None
    try:
        key = Ed25519PublicKey.from_public_bytes(hello.key)
        key.verify(hello.proof, _claim(fingerprint, hello.token))
    except (ValueError, InvalidSignature):
        return None
    return hashlib.sha256(hello.key).hexdigest()[:16]


def game_fingerprint(declaration: dict[str, str]) -> int:
    """Return the hash of a game's declaration, by which a hello says what game it plays."""
    return xxhash.xxh3_64_intdigest(msgspec.msgpack.encode(list(declaration.items())))


def difference(servers: dict[str, str], ours: dict[str, str]) -> str:
    """Return in words the first difference between the server's declaration and the client's."""
    for name, theirs in servers.items():
        if name not in ours:
            return f"the server has {name} and this client does not"
        if ours[name] != theirs:
            return f"{name} is {theirs!r} on the server but {ours[name]!r} here"
    for name in ours:
        if name not in servers:
            return f"this client has {name} and the server does not"
    for theirs, name in zip(servers, ours, strict=True):
        if theirs != name:
            return f"the server declares {theirs} where this client declares {name}"
    return "no difference was found"
