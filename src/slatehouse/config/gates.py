"""Settings for the gates."""

from slatehouse.config.section import Section


class Gates(Section):
    pass
