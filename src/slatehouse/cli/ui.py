"""`slatehouse ui`."""

import contextlib
import logging
import os
import signal
import socket
import subprocess
import sys
from typing import Annotated

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.errors import SlatehouseError, UserError

LOOPBACK = "127.0.0.1"
STOP_SECONDS = 15

log = logging.getLogger(__name__)


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on loopback.")] = 3000,
    folder: ProjectFolder = HERE,
) -> None:
    """Start the Dagster UI, and the daemon that runs the nightly schedule."""
    from slatehouse.pipelines.home import dagster_home
    from slatehouse.project import Project

    project = Project.load(folder)
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise UserError(
            f"Port {port} is not free ({error.strerror}). Choose one with --port."
        ) from None
    home = dagster_home(project)
    log.info("Starting the UI at http://%s:%d. Ctrl-C stops it.", LOOPBACK, port)
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", "slatehouse.definitions"]
    command += ["--host", LOOPBACK, "--port", str(port), "--log-level", "warning"]
    environment = os.environ | {"DAGSTER_HOME": str(home), "SLATEHOUSE_PROJECT": str(project.root)}
    # Dagster now prefers its `dg` tool, which needs a layout of its own.
    environment["PYTHONWARNINGS"] = "ignore:Function `dev_command` is superseded"
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    # In a group of its own, because Dagster's children can outlive it. Its folder goes on the
    # import path, so it is not the project's, where any file could shadow a module.
    server = subprocess.Popen(command, cwd=home, env=environment, start_new_session=True)
    try:
        if server.wait():
            raise SlatehouseError("The Dagster UI stopped with an error.")
    except KeyboardInterrupt:
        server.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(STOP_SECONDS)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
