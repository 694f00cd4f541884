"""Where alarms are sent."""

from pulsegate.settings.section import Section


class AlertsSettings(Section):
    pass
