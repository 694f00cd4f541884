"""Errors whose message is one line, fit to show to an operator."""


class PulsegateError(Exception):
    """Base of every expected failure."""


class InputError(PulsegateError):
    """A file, name or setting cannot be used."""


class ModelError(PulsegateError):
    """A model is missing or is not the one that the manifest lists."""


class StoreError(PulsegateError):
    """The database or its key cannot be used."""


class DeviceError(PulsegateError):
    """A sensor or the lock output does not work."""


class PoorSampleError(PulsegateError):
    """A sample cannot be matched. The message tells the person what to do."""
