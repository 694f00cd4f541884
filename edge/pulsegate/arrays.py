"""The array type that signatures use; each function states its shape and element type."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
