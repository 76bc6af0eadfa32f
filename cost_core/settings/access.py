"""The settings for who may see and change what."""

from cost_core.settings.section import Section


class Access(Section, frozen=True):
    pass
