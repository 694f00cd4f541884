"""A door of a site, or its station."""

from pulsegate.settings.section import Section


class SiteSettings(Section):
    pass
