"""The settings for when `sparkcost check` fails, and whom it tells."""

from cost_core.settings.section import Section


class Alerts(Section, frozen=True):
    pass
