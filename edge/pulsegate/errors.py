"""Errors whose message is one line, fit to show to an operator."""


class PulsegateError(Exception):
    """Base of every expected failure."""


class InputError(PulsegateError):
    """A file, name or setting cannot be used."""


class ModelError(PulsegateError):
    """A model is missing or is not the one that the manifest lists."""


class StoreError(PulsegateError):
    """The database or its key cannot be used."""


class DamagedStoreError(StoreError):
    """A page of the database cannot be read."""

    def __init__(self, path: object, finding: str) -> None:
        super().__init__(
            f"cannot use the database {path}: {finding}; it is damaged, so restore a backup"
        )


class UnsoundBackupError(StoreError):
    """A backup could not be restored."""

    def __init__(self, finding: str) -> None:
        super().__init__(f"the backup did not read back, and was not kept: {finding}")


class TamperedLogError(StoreError):
    """The log is not as it was written."""

    def __init__(self, finding: str) -> None:
        super().__init__(f"the log is not intact: {finding}")


class DeviceError(PulsegateError):
    """A sensor or the lock output does not work."""


class PoorSampleError(PulsegateError):
    """A sample cannot be matched. The message tells the person what to do."""


class NotFoundError(InputError):
    """Nothing has that name."""


class ThrottledError(InputError):
    """Too many wrong tries have been made."""


class BusyError(PulsegateError):
    """The sensors are serving someone else."""


class CancelledError(PulsegateError):
    """A request for the sensors was called off."""
