"""Failures that are shown as a message, with no traceback."""


class SlatehouseError(Exception):
    """A run could not finish."""

    exit_status = 1


class GateError(SlatehouseError):
    """A gate blocked the release."""


class UserError(SlatehouseError):
    """Bad usage, settings or input."""

    exit_status = 2


class PassingError(SlatehouseError):
    """A fault that may pass, such as a server that does not answer."""


def causes_of(error: BaseException | None) -> list[BaseException]:
    """An error and those behind it. Libraries wrap them, and Dagster may make the chain a loop."""
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain
