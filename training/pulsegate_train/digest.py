"""A digest of all that a computation is made from: its code, its values and the files it names.

The walk starts at a function and follows what that function can reach: its closure, its defaults,
and the globals that its instructions load, through every function and class of ours. Comments,
docstrings, layout and code that it cannot reach are left out. Libraries count by name alone.
"""

import dis
import hashlib
import importlib
import pkgutil
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import Enum
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any, Protocol

import numpy as np
from tqdm import tqdm

_PLAIN = (type(None), bool, int, float, complex, bytes, range, slice, re.Pattern, np.generic)
_IMPORT_PATH = re.compile(r"pulsegate[\w.]*:\w+")  # as a trait names its matcher
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
# What Python adds to a class, beside the members that its source defines.
_BOOKKEEPING = re.compile(
    r"_abc_impl|__(doc|module|dict|weakref|annotations|dataclass_\w+|firstlineno|slotnames"
    r"|static_attributes|orig_bases|parameters|abstractmethods|protocol_attrs)__"
)


class Selective(Protocol):
    """An object of which a computation uses only a part."""

    def parts_named(self, names: Collection[str]) -> object:
        """What matters to code that mentions only these attribute names."""


class Digest:
    """`unread` names the folders that training writes, whose files are not inputs."""

    def __init__(self, *roots: object, unread: Collection[Path] = ()) -> None:
        self.generators: list[np.random.Generator] = []  # those that the roots can draw from
        self._unread = unread
        self._names: set[str] = set()
        self._selective: list[Selective] = []
        # Each value is kept beside its digest, so that its id cannot be used again.
        self._seen: dict[int, tuple[object, bytes]] = {}
        whole = self._of(roots)
        parts = {self._of(each.parts_named(set(self._names))) for each in self._selective}
        self.text = hashlib.sha256(whole + b"".join(sorted(parts))).hexdigest()[:16]

    def _of(self, value: object) -> bytes:
        if isinstance(value, _PLAIN):
            return hashlib.sha256(repr(value).encode()).digest()
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, b"a cycle")
            digest = hashlib.sha256()
            for piece in self._pieces(value):
                digest.update(piece if isinstance(piece, memoryview) else self._of(piece))
            self._seen[id(value)] = (value, digest.digest())
        return self._seen[id(value)][1]

    def _pieces(self, value: Any) -> Iterable[object]:
        if isinstance(value, str):
            target = pkgutil.resolve_name(value) if _IMPORT_PATH.fullmatch(value) else None
            return [memoryview(value.encode(errors="replace")), target]
        if isinstance(value, np.ndarray):
            return _array_pieces(value)
        if isinstance(value, list | tuple):
            return [type(value), *value]
        if isinstance(value, Mapping):
            return [type(value), *value.items()]
        if isinstance(value, set | frozenset):
            return sorted(map(self._of, value))
        if isinstance(value, Path):
            return self._file_pieces(value)
        if isinstance(value, np.random.Generator):
            self.generators.append(value)
            return [value.bit_generator.state]
        return self._code_pieces(value)

    def _code_pieces(self, value: Any) -> Iterable[object]:
        if isinstance(value, ModuleType):
            return [value.__name__]
        if isinstance(value, type):
            return _class_pieces(value)
        if isinstance(value, FunctionType) and _is_ours(value.__globals__.get("__name__")):
            cells = [_contents(cell) for cell in value.__closure__ or ()]
            body = self._body(value.__code__, value.__globals__)
            return [*body, cells, value.__defaults__, value.__kwdefaults__]
        if isinstance(value, GeneratorType) and value.gi_frame:
            return [*self._body(value.gi_code, value.gi_frame.f_globals), value.gi_frame.f_locals]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, cached_property):
            return [value.func]
        return self._object_pieces(value)

    def _object_pieces(self, value: Any) -> Iterable[object]:
        if hasattr(type(value), "parts_named"):
            self._selective.append(value)
            return []
        if hasattr(type(value), "__torch_function__") and hasattr(value, "detach"):
            return [str(value.dtype), value.requires_grad, _tensor_values(value)]
        if isinstance(value, Enum):
            return [value.name, value.value]
        if isinstance(value, tqdm):
            return [value.iterable]
        if callable(value) and hasattr(value, "__qualname__"):
            inner = [getattr(value, name, None) for name in ("__wrapped__", "__self__")]
            return [value.__qualname__, *inner]
        if hasattr(value, "__dict__"):
            return [type(value), dict(sorted(vars(value).items()))]
        try:
            return [type(value), value.__reduce_ex__(2)[1:3]]
        except TypeError:  # It is a handle, such as a lock, which holds no data.
            return [type(value)]

    def _body(self, code: CodeType, scope: Mapping[str, Any]) -> Iterator[object]:
        listing, loaded, imported, names = _read(code)
        self._names.update(names)
        yield listing
        values = [scope.get(name, name) for name in loaded]
        values += [importlib.import_module(name) for name in imported]
        for value in values:
            yield value
            if isinstance(value, ModuleType) and _is_ours(value.__name__):
                yield [vars(value)[name] for name in names if name in vars(value)]

    def _file_pieces(self, path: Path) -> Iterator[object]:
        """Files count by size and time of change, and a folder by its files."""
        yield path.name
        if any(path.is_relative_to(folder) for folder in self._unread):
            return
        if path.is_dir():
            for inner in sorted(path.iterdir()):
                yield from self._file_pieces(inner)
        elif path.is_file():
            status = path.stat()
            yield status.st_size
            yield status.st_mtime_ns


@cache
def _read(code: CodeType) -> tuple[bytes, list[str], list[str], list[str]]:
    """Its instructions, the globals that it loads, our modules that it imports, and its names."""
    listing: list[object] = [code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
    loaded, imported, names = [], [], list(code.co_names)
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            inner = _read(step.argval)
            listing.append(inner[0])
            loaded += inner[1]
            imported += inner[2]
            names += inner[3]
        elif step.opname == "LOAD_GLOBAL":  # The value is walked, so its name may change.
            listing.append(step.opname)
            loaded.append(step.argval)
        elif isinstance(step.argval, frozenset):
            listing.append(sorted(map(repr, step.argval)))
        elif step.opcode in dis.hasname or step.opname == "LOAD_CONST":
            listing.append((step.opname, step.argval))
            if step.opname == "IMPORT_NAME" and step.argval.startswith("pulsegate"):
                imported.append(step.argval)
        elif step.opcode in dis.hasconst:  # These are the keywords of a call.
            listing.append(code.co_consts[step.arg or 0])
        elif step.opname != "NOP":
            listing.append((step.opname, step.arg))
    return hashlib.sha256(repr(listing).encode()).digest(), loaded, imported, names


@cache
def _is_ours(module_name: str | None) -> bool:
    package = (module_name or "builtins").partition(".")[0]
    if package.startswith("pulsegate"):
        return True
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return package not in sys.stdlib_module_names and not _LIBRARY_FOLDERS & set(Path(file).parts)


def _class_pieces(kind: type) -> list[object]:
    if not _is_ours(kind.__module__) or hasattr(kind, "parts_named"):
        return [kind.__qualname__]
    if issubclass(kind, Enum):
        return [list(kind)]
    members = {name: each for name, each in vars(kind).items() if not _BOOKKEEPING.fullmatch(name)}
    return [kind.__bases__, dict(sorted(members.items()))]


def _array_pieces(array: np.ndarray[Any, Any]) -> list[object]:
    if array.dtype.hasobject:
        return [array.tolist()]
    return [
        array.dtype.str,
        array.shape,
        np.ascontiguousarray(array).reshape(-1).view(np.uint8).data,
    ]


def _tensor_values(tensor: Any) -> object:
    """NumPy has no bfloat16, so two-byte floats are widened."""
    is_short = tensor.is_floating_point() and tensor.element_size() == 2
    return (tensor.float() if is_short else tensor).numpy(force=True)


def _contents(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # The variable is assigned later.
        return None
