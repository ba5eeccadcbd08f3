"""Training. Only this package imports torch; it ends by exporting folders that the rest of solkin loads without it."""

from importlib.util import find_spec

from solkin.errors import SolkinError

if missing := [name for name in ("torch", "accelerate", "onnx") if not find_spec(name)]:
    raise SolkinError(f"training needs {', '.join(missing)}: install solkin with its `train` extra, as 'solkin[train]'")
