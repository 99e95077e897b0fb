"""Runs the command line in real processes, forked from one that has already paid for imports."""

import multiprocessing
import os
import resource
import sys
import tempfile
from pathlib import Path

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        "slatehouse.cli.main",
        "slatehouse.pipelines.launch",
        "slatehouse.expectations.judge",
        "slatehouse.recommend.shards",
        "catboost",
        "implicit",
        "sklearn.feature_extraction.text",
    ]
)


class Command:
    def __init__(self, *arguments, max_file_bytes=None):
        self._printed = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self._process = _forks.Process(
            target=_main, args=(list(map(str, arguments)), self._printed.name, max_file_bytes)
        )
        self._process.start()

    @property
    def printed(self):
        return Path(self._printed.name).read_text()

    def wait(self, seconds=180):
        """The exit status. A command that is still running after so long gets `kill -9`."""
        self._process.join(seconds)
        self._process.kill()
        self._process.join()
        return self._process.exitcode


def _main(arguments, printed, max_file_bytes):
    from slatehouse.cli.main import main

    output = os.open(printed, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(output, stream)
    if max_file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    sys.argv = ["slatehouse", *arguments]
    main()
