"""Failures that are shown as a message, with no traceback."""


class SlatehouseError(Exception):
    """A run could not finish."""

    exit_status = 1


class GateError(SlatehouseError):
    """A gate blocked the release."""


class UserError(SlatehouseError):
    """Bad usage, settings or input."""

    exit_status = 2
