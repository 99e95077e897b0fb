"""Calls a server's exporter, and keeps its address out of every message."""

import os
from importlib import import_module

from slatehouse.errors import PassingError, SlatehouseError, UserError
from slatehouse.serving.edition import Edition


def write_to_server(edition: Edition, target: str, name: str) -> None:
    variable = f"SLATEHOUSE_{target.upper()}_URL"
    if not (url := os.environ.get(variable)):
        raise UserError(f"To export to {target}, set {variable} in the environment.")
    try:
        exporter = import_module(f"slatehouse.serving.{target}")
    except ModuleNotFoundError:
        raise UserError(f"To export to {target}: pip install 'slatehouse[{target}]'") from None
    try:
        exporter.write(edition, url, name)
    except Exception as error:
        kind = type(error)
    else:
        return
    # A client's own words may quote the URL, so its error is neither shown nor chained.
    problem = f"The export to {target} failed ({kind.__name__})."
    if issubclass(kind, exporter.PASSING_FAULTS):
        raise PassingError(f"{problem} Check that the server is up, and the login in {variable}.")
    raise SlatehouseError(f"{problem} Check {variable}, its rights and the server's free space.")
