"""A Jupyter server on loopback, for the tests that drive a browser."""

import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.request import urlopen

import pytest

from tests.support.cli import ENVIRONMENT


@contextmanager
def serve(command, cwd, **environment):
    """The server's address. Its token is `t`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--no-browser", f"--port={port}", "--ip=127.0.0.1", "--IdentityProvider.token=t"]
    with subprocess.Popen([*command, *options], cwd=cwd, env=ENVIRONMENT | environment) as server:
        try:
            _wait_for(f"http://127.0.0.1:{port}/api")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _wait_for(url):
    for _ in range(240):
        try:
            return urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.5)
    pytest.fail("Jupyter did not start")
