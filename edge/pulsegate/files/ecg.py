"""Reads an ECG from a WFDB record or from text."""

from pathlib import Path

from pulsegate.errors import InputError
from pulsegate.files.columns import find_column
from pulsegate.files.ecg_text import parse_ecg_text
from pulsegate.files.text import read_text
from pulsegate.recognition.traits.ecg.signal import MAX_RATE, MIN_RATE, Recording

SUFFIXES = {".hea", ".csv", ".tsv", ".txt"}  # one file for each recording
MAX_SAMPLES = 50_000_000
_RATE_TOLERANCE = 0.995


def read_ecg(path: Path, rate: float | None = None, column: str | None = None) -> Recording:
    """`rate` is for text without times. A WFDB record goes by its name, .hea or .dat."""
    if path.suffix in (".hea", ".dat", ".mat"):
        recording = _read_wfdb(path.with_suffix(""), column)
    elif not path.is_file() and Path(f"{path}.hea").is_file():
        recording = _read_wfdb(path, column)
    else:
        text = read_text(path)
        try:
            recording = parse_ecg_text(text, rate, column)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    if not MIN_RATE * _RATE_TOLERANCE <= recording.rate <= MAX_RATE:
        raise InputError(
            f"{path} is sampled at {recording.rate:.4g} Hz; {MIN_RATE} to {MAX_RATE} Hz is needed"
        )
    return recording


def _read_wfdb(record: Path, column: str | None) -> Recording:
    import wfdb  # slow to import, and the door never needs it

    name = str(record.absolute())
    try:
        header = wfdb.rdheader(name, rd_segments=True)
        if (header.sig_len or 0) > MAX_SAMPLES:
            raise ValueError(f"it has more than {MAX_SAMPLES:,} samples")
        names = [each or "" for each in header.sig_name]
        channel = 0 if column is None else find_column(column, names)
        samples, fields = wfdb.rdsamp(name, channels=[channel])
        return Recording(samples[:, 0], float(fields["fs"]))
    except Exception as error:  # wfdb has no error class of its own
        raise InputError(f"cannot read the WFDB record {record}: {error}") from error
