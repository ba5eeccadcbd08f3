"""The command line. Each module here adds its commands to `app`, and imports what is heavy only when one runs."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module

from solkin.errors import SolkinError


def main() -> None:
    # The work is spread over processes, and idle BLAS threads only slow their start.
    if sys.argv[1:2] in (["scan"], ["clones"], ["embed"], ["search"]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.disable()
        atexit.register(gc.freeze)  # spares the interpreter's last collection, which would visit every object
    from solkin.cli.common import app, complain

    # Typer builds every command that it knows of, so it is told only of the one that is asked for.
    modules = sorted((module.name for module in pkgutil.iter_modules(__path__)), key=lambda name: name != "scan")
    for name in {*sys.argv[1:2]}.intersection(modules) - {"common"} or modules:
        import_module(f"{__name__}.{name}")
    try:
        app(prog_name="solkin")
    except (SolkinError, OSError) as error:
        complain("error", str(error))
        sys.exit(2)
    except Exception:  # Python's own status for a crash is 1, which would read as "findings"
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
