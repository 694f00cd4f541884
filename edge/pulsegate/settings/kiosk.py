"""The visitor's screen."""

from pulsegate.settings.section import Section


class KioskSettings(Section):
    pass
