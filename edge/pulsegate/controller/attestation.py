"""Signs the result of an attempt on the live sensors, as a JSON Web Signature (RFC 7515, 8037)."""

import base64
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from pulsegate.store.database import Store


def public_key(store: Store) -> str:
    """In PEM."""
    key = _private_key(store).public_key()
    return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def attest(store: Store, claims: dict[str, object]) -> str:
    parts = ({"alg": "EdDSA", "typ": "JWT"}, claims)
    signed = ".".join(_base64(json.dumps(part).encode()) for part in parts)
    return f"{signed}.{_base64(_private_key(store).sign(signed.encode()))}"


def _private_key(store: Store) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(store.sealer.derive("verifications"))


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
