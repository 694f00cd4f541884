"""Records what made a file of results, in a small file beside it, for the report to cite."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from pulsegate.files.output import replacing


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record_models(results: Path, hashes: Mapping[str, str]) -> None:
    if results.is_file() and not results.is_symlink():  # It may be /dev/stdout.
        with replacing(_beside(results), public=True) as file:
            record = {"results": sha256_of(results), "models": hashes}
            file.write(json.dumps(record, indent=1).encode())


def recorded_models(results: Path) -> dict[str, str]:
    """The hashes of the models behind the results; none if the results have changed since."""
    try:
        record = json.loads(_beside(results).read_bytes())
        return dict(record["models"]) if record["results"] == sha256_of(results) else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _beside(results: Path) -> Path:
    return results.with_name(f"{results.name}.models.json")
