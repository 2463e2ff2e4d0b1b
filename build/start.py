"""Installs Surecut into `.venv`, builds the page and opens it. Options go to `surecut app`."""

import sys
from contextlib import suppress

from environment import PYTHON, build_site, install, install_what_there_is
from toolchain import run

install("--editable", ".[desktop]", otherwise=install_what_there_is)
build_site()
with suppress(KeyboardInterrupt):
    run(PYTHON, "-m", "surecut", "app", *sys.argv[1:])
