"""Training. Only this package imports torch; it ends by exporting folders that the rest of solkin loads without it."""

from importlib.util import find_spec

from solkin.errors import extra_needed

if not all(map(find_spec, ("torch", "accelerate", "onnx"))):
    raise extra_needed("training", "train")
