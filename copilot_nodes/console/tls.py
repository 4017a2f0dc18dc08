"""The console's certificate: the lab's own, or one that it signs itself."""

import os
import ssl
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from tempfile import NamedTemporaryFile

from copilot_core.errors import UserError

SELF_SIGNED = "self-signed"
_VALID, _RENEW = timedelta(days=365), timedelta(days=300)


def context_for(tls: str, host: str) -> ssl.SSLContext | None:
    """Return the server's context for a session's `tls` argument; None for plain http."""
    if not tls:
        return None
    files = [own_certificate(host)] * 2 if tls == SELF_SIGNED else _named_files(tls)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(files[0], files[1], password="")  # Never ask at a terminal.
    except OSError as error:
        raise UserError(
            f"{files[0]} and {files[1]} are not a certificate and its key: give both as PEM, in "
            "that order, with no password on the key."
        ) from error
    return context


def own_certificate(host: str) -> Path:
    """Return the file with a key and certificate for `host`, kept so that browsers ask once."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    path = state / "teleop_copilot" / f"console-{host}.pem"
    try:
        if not path.exists() or time.time() - path.stat().st_mtime > _RENEW.total_seconds():
            path.parent.mkdir(parents=True, exist_ok=True)
            signed = _sign(host)
            with NamedTemporaryFile(dir=path.parent, delete=False) as file:  # only we can read it
                file.write(signed)
            Path(file.name).replace(path)
    except OSError as error:
        raise UserError(
            f"cannot keep a certificate in {path.parent} ({error.strerror}): "
            "set XDG_STATE_HOME to a folder of yours."
        ) from error
    return path


def fingerprint(path: Path) -> str:
    """Return a certificate's SHA-256, as a browser shows it."""
    from cryptography import x509
    from cryptography.hazmat.primitives.hashes import SHA256

    return x509.load_pem_x509_certificate(path.read_bytes()).fingerprint(SHA256()).hex()


def _named_files(tls: str) -> list[Path]:
    files = [Path(name.strip()).expanduser() for name in tls.split(",")]
    if len(files) != 2:
        raise UserError(f"tls cannot be {tls}: give {SELF_SIGNED}, or CERT.pem,KEY.pem.")
    for file in files:
        if not (file.is_file() and os.access(file, os.R_OK)):
            raise UserError(f"cannot read {file}: check the paths that tls names.")
    return files


def _sign(host: str) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "teleop_copilot console")])
    try:
        name: x509.GeneralName = x509.IPAddress(ip_address(host))
    except ValueError:
        name = x509.DNSName(host)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _VALID)
        .add_extension(x509.SubjectAlternativeName([name]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, bare = serialization.Encoding.PEM, serialization.NoEncryption()
    return certificate.public_bytes(pem) + key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, bare
    )
