"""The server's certificate and key: made once and kept, so that its invites stay valid."""

import hashlib
import hmac
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from wingmirror.errors import WingmirrorError
from wingmirror.net import key_files

_VERSION = 1


@dataclass(frozen=True, slots=True)
class Identity:
    certificate_pem: bytes
    key_pem: bytes = field(repr=False)
    fingerprint: str
    # For a private server's invite. It follows from the key, so it lasts as long as that does.
    secret: str = field(repr=False)


class _Stored(key_files.Header):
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
    return key_files.home() / "identity.json"


def keep_identity(path: Path) -> Identity:
    """The identity in the file, which is made if it is missing and never overwritten."""
    try:
        data = key_files.keep(path, _make_stored)
    except OSError as error:
        raise WingmirrorError(
            f"Cannot keep the server's identity in {path}: {error.strerror}. "
            "Set WINGMIRROR_HOME to a folder that you can read and write."
        ) from error
    return _decode(data, path)


def _make_stored() -> _Stored:
    identity = make_identity()
    return _Stored(_VERSION, identity.certificate_pem.decode(), identity.key_pem.decode())


def _decode(data: bytes, path: Path) -> Identity:
    try:
        version = msgspec.json.decode(data, type=key_files.Header).version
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
    scalar = key.private_numbers().private_value.to_bytes(32, "big")
    return Identity(
        certificate.public_bytes(pem),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        hashlib.sha256(certificate.public_bytes(serialization.Encoding.DER)).hexdigest(),
        hmac.digest(scalar, b"wingmirror invite", "sha256")[:16].hex(),
    )
