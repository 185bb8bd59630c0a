"""The server's certificate and key: made once and kept, so that its invites stay valid."""

import hashlib
import os
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import platformdirs
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from wingmirror.errors import WingmirrorError
from wingmirror.files import write_atomically

_VERSION = 1


@dataclass(frozen=True, slots=True)
class Identity:
    certificate_pem: bytes
    key_pem: bytes = field(repr=False)
    fingerprint: str


class _Header(msgspec.Struct):
    version: int


class _Stored(_Header):
    certificate: str
    key: str


def make_identity() -> Identity:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "wingmirror")])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        # Trust comes from the fingerprint, so no date or wrong clock should ever end it.
        .not_valid_before(datetime(2000, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC))
        .sign(key, hashes.SHA256())
    )
    return _identity(certificate, key)


def identity_path() -> Path:
    home = os.environ.get("WINGMIRROR_HOME")
    folder = Path(home) if home else platformdirs.user_data_path("wingmirror", appauthor=False)
    return folder / "identity.json"


def keep_identity(path: Path) -> Identity:
    """The identity in the file, which is made if it is missing and never overwritten."""
    try:
        if not path.exists():
            _store(make_identity(), path)
        data = path.read_bytes()
    except OSError as error:
        raise WingmirrorError(
            f"Cannot keep the server's identity in {path}: {error.strerror}. "
            "Set WINGMIRROR_HOME to a folder that you can read and write."
        ) from error
    return _decode(data, path)


def _store(identity: Identity, path: Path) -> None:
    stored = _Stored(_VERSION, identity.certificate_pem.decode(), identity.key_pem.decode())
    data = msgspec.json.format(msgspec.json.encode(stored)) + b"\n"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(8)}")
    write_atomically(draft, data, private=True)
    try:
        # Unlike a rename, a link never replaces: of two servers starting at once, one file wins.
        os.link(draft, path)
    except OSError:
        # Either the other server won, or this file system has no links.
        if not path.exists():
            draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def _decode(data: bytes, path: Path) -> Identity:
    try:
        version = msgspec.json.decode(data, type=_Header).version
        if version > _VERSION:
            raise WingmirrorError(
                f"The server's identity in {path} is of version {version}, which is too new "
                "for this Wingmirror. Upgrade, or set WINGMIRROR_HOME to another folder."
            )
        stored = msgspec.json.decode(data, type=_Stored)
        certificate = x509.load_pem_x509_certificate(stored.certificate.encode())
        key = serialization.load_pem_private_key(stored.key.encode(), password=None)
        if (
            isinstance(key, ec.EllipticCurvePrivateKey)
            and isinstance(key.curve, ec.SECP256R1)
            and key.public_key() == certificate.public_key()
        ):
            return _identity(certificate, key)
    except (msgspec.DecodeError, ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion):
        pass
    raise WingmirrorError(
        f"The server's identity in {path} is damaged. Restore it from a backup, "
        "or delete it to get a new one, which ends all earlier invites."
    )


def _identity(certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey) -> Identity:
    pem = serialization.Encoding.PEM
    return Identity(
        certificate.public_bytes(pem),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        hashlib.sha256(certificate.public_bytes(serialization.Encoding.DER)).hexdigest(),
    )
