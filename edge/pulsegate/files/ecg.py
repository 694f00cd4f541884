"""Reads an ECG from a WFDB record, an EDF file or text."""

from pathlib import Path

from pulsegate.errors import InputError
from pulsegate.files import formats
from pulsegate.files.ecg_records import read_edf, read_wfdb
from pulsegate.files.ecg_text import parse_ecg_text
from pulsegate.files.text import Source, Text
from pulsegate.recognition.traits.ecg.signal import MAX_RATE, MIN_RATE, Recording

SUFFIXES = {".hea", ".edf", ".csv", ".tsv", ".txt"}  # one file for each recording
MAX_SAMPLES = 4_000_000  # Finding the beats takes some 80 bytes for each.
MAX_HOURS = 4  # A slow recording is resampled upwards first.
_RATE_TOLERANCE = 0.995


def read_ecg(
    path: Path, rate: float | None = None, column: str | None = None, start_is_enough: bool = False
) -> Recording:
    """`rate` is for text. A WFDB record goes by its name, .hea or .dat.

    A recording over the limit is refused, or cut there if its `start_is_enough`.
    """
    recording = _read(path, rate, column, MAX_SAMPLES + 1)
    if not MIN_RATE * _RATE_TOLERANCE <= recording.rate <= MAX_RATE:
        raise InputError(
            f"{path} is sampled at {recording.rate:.4g} Hz; {MIN_RATE} to {MAX_RATE} Hz is needed"
        )
    is_long = len(recording.samples) > MAX_SAMPLES or recording.seconds > MAX_HOURS * 3600
    if is_long and not start_is_enough:
        raise InputError(
            f"{path} has more than {MAX_SAMPLES:,} samples or {MAX_HOURS} hours; give a part of it"
        )
    return recording


def _read(path: Path, rate: float | None, column: str | None, max_samples: int) -> Recording:
    has_header = path.suffix in (".dat", ".mat") and path.with_suffix(".hea").is_file()
    if path.suffix == ".hea" or has_header:
        return read_wfdb(path.with_suffix(""), column, max_samples)
    if not path.is_file() and Path(f"{path}.hea").is_file():
        return read_wfdb(path, column, max_samples)
    head = Source(str(path), lambda: path.open("rb")).head if path.is_file() else b""
    kind = formats.binary_format(head)
    if kind == formats.EDF:
        return read_edf(path, column, max_samples)
    if path.suffix == ".dat" and b"\0" in head:
        raise InputError(f"{path} may be a WFDB record, but {path.stem}.hea is not beside it")
    if kind:
        raise InputError(f"{path} is {kind}, which cannot be read here; give CSV, EDF or WFDB")
    text = Text(Source.of_path(path))
    try:
        return parse_ecg_text(text, rate, column, max_samples)
    except InputError as error:
        if kind := formats.markup_format(text.source.head):
            raise InputError(f"{path} is {kind}, which cannot be read here; give CSV") from error
        cause = str(error)
        raise InputError(cause if cause.startswith(str(path)) else f"{path}: {cause}") from error
