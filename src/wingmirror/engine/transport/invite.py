"""The invite: a URL with a server's address, its certificate's fingerprint and any secret."""

import ipaddress
import re
import unicodedata
from dataclasses import dataclass, field
from urllib.parse import unquote

from wingmirror.errors import WingmirrorError

# A query is accepted and ignored. The secret is in the path, because zsh refuses a bare `?`.
_INVITE = re.compile(
    r"wingmirror://(?P<host>\[[^\]]*\]|[^:/\[\]]*):(?P<port>[^/]*)/(?P<fingerprint>[^/?]*)"
    r"(/(?P<secret>[^/?]+))?/?(\?.*)?",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_-]{0,61}[A-Za-z0-9_])?")
_LONGEST_NAME = 253
# What a shell, a chat program or a mail reader may leave around a pasted invite.
_WRAPPING = " \t\r\n\ufeff\u00a0\"'`<>\u2018\u2019\u201c\u201d"
# A line may have been wrapped anywhere, and quoted with ">". The parts' lengths say where it ends.
_GAP = r"[\s>]{0,80}"
_IN_MESSAGE = re.compile(
    rf"wingmirror://[^/]{{1,400}}/({_GAP}[0-9a-f]){{64}}({_GAP}/({_GAP}[0-9a-f]){{32}})?"
    r"(?![0-9a-z]|/[0-9a-f])",
    re.IGNORECASE,
)
_ANY_START = re.compile(r"wingmirror://\S*", re.IGNORECASE)
# Only so many characters of a message are searched.
_LONGEST_MESSAGE = 1 << 16
# This matches a secret, or part of one, after a fingerprint, even in a malformed invite.
_SECRET = re.compile(r"([0-9a-f]{16}[/\\])[0-9a-f]{16,32}(?![0-9a-f])", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Invite:
    host: str  # An IP address, without brackets, or a DNS name.
    port: int
    fingerprint: str  # SHA-256 of the certificate, in lower-case hex.
    secret: str = field(default="", repr=False)  # In lower-case hex too. A public server has none.

    @classmethod
    def parse(cls, text: str) -> "Invite":
        """Read an invite as it was pasted, or raise `WingmirrorError` to say what is wrong."""
        parts = _INVITE.fullmatch(text.strip(_WRAPPING))
        if parts is None:
            raise _malformed("it should read wingmirror://HOST:PORT/FINGERPRINT/SECRET")
        host = parse_host(parts["host"])
        if host is None:
            raise _malformed("its host is neither an IP address nor a DNS name")
        if not re.fullmatch(r"[0-9]{1,5}", parts["port"]) or not 0 < int(parts["port"]) < 65536:
            raise _malformed("its port is not a number from 1 to 65535")
        if not re.fullmatch(r"[0-9a-fA-F]{64}", parts["fingerprint"]):
            raise _malformed("its fingerprint is not 64 hexadecimal digits")
        secret = (parts["secret"] or "").lower()
        if secret and not re.fullmatch(r"[0-9a-f]{32}", secret):
            raise _malformed("its secret is not 32 hexadecimal digits")
        return cls(host, int(parts["port"]), parts["fingerprint"].lower(), secret)

    @classmethod
    def find(cls, message: str) -> "Invite":
        """Read the one invite in a message, as chat and mail programs wrap it and mark it up."""
        text = _visible(message)
        matches = (unquote(match[0]) for match in _IN_MESSAGE.finditer(text))
        found = {cls.parse(re.sub(r"[\s>\\]", "", each)) for each in matches}
        if len(found) > 1:
            raise WingmirrorError("That holds several invites. Copy just the one that you want.")
        if found:
            return found.pop()
        # There is no whole invite, and `parse` says what is wrong with the first.
        start = _ANY_START.search(text)
        return cls.parse(start[0] if start else text)

    @property
    def host_port(self) -> str:
        return join_host_port(self.host, self.port)

    def __str__(self) -> str:
        return f"wingmirror://{self.host_port}/{self.fingerprint}/{self.secret}".removesuffix("/")


def mentions_an_invite(message: str) -> bool:
    """Return whether a message holds an invite, or the start of one."""
    return _ANY_START.search(_visible(message)) is not None


def _visible(message: str) -> str:
    """Return a message without the soft hyphens and zero-width spaces that break long words."""
    return "".join(c for c in message[:_LONGEST_MESSAGE] if unicodedata.category(c) != "Cf")


def without_secrets(text: str) -> str:
    """Return a message with the secret hidden in each invite that it quotes."""
    return _SECRET.sub(r"\1...", text)


def parse_host(text: str) -> str | None:
    """Return the IP address or DNS name in `text`, without brackets, or None if it is neither."""
    bracketed = text.startswith("[") and text.endswith("]")
    if bracketed or ":" in text:
        try:
            address = ipaddress.IPv6Address(text[1:-1] if bracketed else text)
        except ValueError:
            return None
        # A zone names an interface of one machine, which means nothing on another.
        return None if address.scope_id else str(address)
    if re.fullmatch(r"[0-9.]+", text):
        try:
            return str(ipaddress.IPv4Address(text))
        except ValueError:
            return None
    labels = text.removesuffix(".").split(".")
    is_name = len(text) <= _LONGEST_NAME and all(_LABEL.fullmatch(label) for label in labels)
    return text if is_name else None


def checked_host(text: str, what: str) -> str:
    """Return what `parse_host` does, or raise `WingmirrorError` naming the option `what`."""
    host = parse_host(text)
    if host is None:
        raise WingmirrorError(f"{what} needs an IP address or a DNS name, with no port: {text}")
    return host


def join_host_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _malformed(why: str) -> WingmirrorError:
    return WingmirrorError(
        f"That is not a valid invite: {why}. Copy all of it, or ask the host to send it again."
    )
