"""The settings for what to collect, and from where."""

from cost_core.settings.section import Section


class Collect(Section, frozen=True):
    pass
