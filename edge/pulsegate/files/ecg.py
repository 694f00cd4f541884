"""Reads an ECG from a WFDB record or from text."""

from pathlib import Path

from pulsegate.errors import InputError
from pulsegate.files.ecg_text import parse_ecg_text
from pulsegate.files.text import read_text
from pulsegate.traits.ecg.signal import MAX_RATE, MIN_RATE, Recording

SUFFIXES = {".hea", ".csv", ".tsv", ".txt"}  # one file for each recording
MAX_SAMPLES = 50_000_000
_RATE_TOLERANCE = 0.995


def read_ecg(path: Path, rate: float | None = None) -> Recording:
    """`rate` is for text without times. A WFDB record goes by its name, .hea or .dat."""
    if path.suffix in (".hea", ".dat", ".mat"):
        recording = _read_wfdb(path.with_suffix(""))
    elif not path.is_file() and Path(f"{path}.hea").is_file():
        recording = _read_wfdb(path)
    else:
        text = read_text(path)
        try:
            recording = parse_ecg_text(text, rate)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    if not MIN_RATE * _RATE_TOLERANCE <= recording.rate <= MAX_RATE:
        raise InputError(
            f"{path} is sampled at {recording.rate:.4g} Hz; {MIN_RATE} to {MAX_RATE} Hz is needed"
        )
    return recording


def _read_wfdb(record: Path) -> Recording:
    import wfdb  # slow to import, and the door never needs it

    name = str(record.absolute())
    try:
        if (wfdb.rdheader(name).sig_len or 0) > MAX_SAMPLES:
            raise ValueError(f"it has more than {MAX_SAMPLES:,} samples")
        samples, fields = wfdb.rdsamp(name, channels=[0])
        return Recording(samples[:, 0], float(fields["fs"]))
    except Exception as error:  # wfdb has no error class of its own
        raise InputError(f"cannot read the WFDB record {record}: {error}") from error
