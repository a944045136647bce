"""Run `train_robust` and save the checkpoint: `python -m autograd.robust.train`."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from ..data import BACKGROUNDS, CLASSES, GROUPS, Split, tinted_fashion
from .batches import as_labels, require_same_length
from .checkpoint import CHECKPOINT, read_arrays, save_checkpoint
from .dfr import train_robust
from .training import evaluate


def read_split(path: Path) -> Split:
    """The arrays X, y and g of an .npz file, as `np.savez(path, **split._asdict())` writes them."""
    arrays = read_arrays(path)
    if missing := [name for name in Split._fields if name not in arrays]:
        raise ValueError(f"{path} needs the arrays X, y and g, but lacks {', '.join(missing)}")
    X = arrays["X"]
    if X.ndim != 4 or X.shape[1] != 3 or min(X.shape[2:]) < 4:
        raise ValueError(f"{path}: X must be (N, 3, H, W), 4×4 or larger, not {X.shape}")
    if X.dtype.kind != "f" or not np.isfinite(X).all():
        raise ValueError(f"{path}: X must hold finite floats, with 0 for black and 1 for white")
    y = as_labels(arrays["y"], f"{path}: y", len(CLASSES))
    g = as_labels(arrays["g"], f"{path}: g", len(BACKGROUNDS))
    require_same_length(str(path), X=X, y=y, g=g)
    return Split(X.astype(np.float32), y, g)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"python -m {__package__}.train", description=__doc__)
    own = "an .npz file with the arrays X, y and g (default: the course's)"
    parser.add_argument("--train", type=Path, help=f"the correlated set: {own}")
    parser.add_argument("--reweight", type=Path, help=f"the balanced set: {own}")
    parser.add_argument("--out", type=Path, default=CHECKPOINT, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument("--epochs", type=int, help="default: that of train_robust")
    return parser


def _bar(steps: range, label: str) -> Iterable[int]:
    return track(steps, label, console=Console(stderr=True))


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    if args.seed < 0 or (args.epochs is not None and args.epochs < 1):
        parser.error("--seed must be 0 or more, and --epochs 1 or more")
    if args.out.is_dir() or not args.out.parent.is_dir():
        parser.error(f"--out must name a file in a folder that exists, not {args.out}")
    try:
        train = read_split(args.train) if args.train else tinted_fashion("train")
        reweight = read_split(args.reweight) if args.reweight else tinted_fashion("reweight")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    options = {} if args.epochs is None else {"epochs": args.epochs}
    try:
        model = train_robust(train, reweight, seed=args.seed, progress=_bar, **options)
        save_checkpoint(model, args.out)
        print(f"Saved {args.out}. On the course's test images:")
        worst, overall, by_group = evaluate(model, tinted_fashion("test"))
    except NotImplementedError as error:
        parser.exit(1, f"Training needs an exercise that is not written yet: {error}.\n")
    for group, accuracy in by_group.items():
        print(f"{GROUPS[group]:>20} {accuracy:6.1%}")
    print(f"{'worst group':>20} {worst:6.1%}\n{'overall':>20} {overall:6.1%}")


if __name__ == "__main__":
    main()
