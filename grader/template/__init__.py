"""Where the untouched skeleton and notebooks are: here in a wheel, at the root in a clone."""

from pathlib import Path

_HERE = Path(__file__).resolve().parent
_ROOT = _HERE if (_HERE / "autograd").is_dir() else _HERE.parents[1]

SKELETON = _ROOT / "autograd"
NOTEBOOKS = _ROOT / "notebooks"
