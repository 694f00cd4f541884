"""Tells a file's format from its first bytes, so that one that is not read can be named."""

import codecs
import re

HEAD_BYTES = 8192
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MAX_CONTROL_SHARE = 0.02  # of the bytes of text; a tenth of compressed data is control codes
WSQ, EDF = "a WSQ image", "an EDF recording"
_SIGNATURES = {  # of the formats of this field that the filetype library does not know
    rb"\xff\xa0\xff": WSQ,
    rb"(?s)0 {7}.{160}\d\d.\d\d.\d\d\d\d.\d\d.\d\d\d+ ": EDF,
    rb"\xffBIOSEMI": "a BDF recording",
    rb"GDF \d\.\d": "a GDF recording",
    rb"ISHNE1\.0": "an ISHNE Holter recording",
    rb"(?s).{16}SCPECG": "an SCP-ECG recording",
    rb"ALIVE\0": "an AliveCor ATC recording",
    rb"(?s)[\x0c\x0e].{7}\.FIT": "a FIT activity file",
    rb"XDF:": "an XDF recording",
    rb"MATLAB \d": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"\x93NUMPY": "a NumPy file",
    rb"PAR1\x15": "a Parquet file",
    rb"FMR\0": "a minutiae record (ISO/IEC 19794-2 or ANSI 378)",
    rb"FIR\0": "a finger image record (ISO/IEC 19794-4)",
    rb"1\.0?01:\d+\x1d": "an ANSI/NIST-ITL transaction",
    rb"NIST_1A": "a NIST SPHERE file",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    rb"%PDF-": "a PDF file",
    rb"\{\\rtf": "an RTF document",
}
_MARKUP = {
    rb"(?i)<(!doctype html|html|table)": "an HTML page",
    rb"<(\?xml|svg)": "an XML file",
    rb'\{\s*"|\[\s*[\[{]': "a JSON file",
}


def binary_format(head: bytes) -> str | None:
    """The name of a file's binary format, such as "a GIF image", from its first bytes.

    It is None for text, and for a format that is not known.
    """
    for signature, name in _SIGNATURES.items():
        if re.match(signature, head):
            return name
    if not re.search(rb"[\0-\x08]", head):  # A heading such as BMI starts as a BMP file does.
        return None
    import filetype

    if (kind := filetype.guess(head)) is None or head.startswith(UTF16_MARKS):
        return None
    name = {"jpg": "JPEG", "jpx": "JPEG 2000", "tif": "TIFF", "dcm": "DICOM"}.get(
        kind.extension, kind.extension.upper()
    )
    article = "an" if name[0] in "AEIOX" or name.startswith(("MP", "M4", "SQ")) else "a"
    return f"{article} {name} {'image' if kind.mime.startswith('image/') else 'file'}"


def is_binary(head: bytes) -> bool:
    """Whether a file's first bytes show that it is not text.

    The signs are many control codes or a run of zero bytes. UTF-16 with its mark counts as text.
    """
    if head.startswith(UTF16_MARKS):
        return False
    controls = len(re.findall(rb"[\x01-\x08\x0e-\x19]", head))
    return b"\0" * 4 in head or controls > max(1, _MAX_CONTROL_SHARE * len(head))


def markup_format(head: bytes) -> str | None:
    """The name of the markup that a file starts with, if any.

    Ask it only of text that could not be read as a table, as a title may start in the same way.
    """
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((name for signature, name in _MARKUP.items() if re.match(signature, start)), None)
