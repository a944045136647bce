"""Peak memory of flex attention beside dense attention's: `python -m benchmarks.flex`.

Each runs forward and backward over 4,096 positions and 4 heads of 32 features, causal, in float32.
Making the block mask counts too. NumPy reports its arrays to tracemalloc.
"""

import tracemalloc
from collections.abc import Callable

import numpy as np

import solutions as ag

TARGET = 0.25
LENGTH = 4096


def dense(q: ag.Tensor, k: ag.Tensor, v: ag.Tensor) -> ag.Tensor:
    return ag.attention(q, k, v, causal=True)


def flex(q: ag.Tensor, k: ag.Tensor, v: ag.Tensor) -> ag.Tensor:
    mask = ag.create_block_mask(lambda b, h, i, j: i >= j, None, None, LENGTH, LENGTH)
    return ag.flex_attention(q, k, v, block_mask=mask)


def peak_bytes(attend: Callable[..., ag.Tensor]) -> int:
    *qkv, g = np.random.default_rng(0).standard_normal((4, 1, 4, LENGTH, 32), np.float32)
    tracemalloc.start()
    attend(*(ag.Tensor(x, requires_grad=True) for x in qkv)).backward(g)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    peaks = {attend.__name__: peak_bytes(attend) for attend in (flex, dense)}
    for name, peak in peaks.items():
        print(f"{name:<6}{peak / 2**20:6.0f} MiB")
    ratio = peaks["flex"] / peaks["dense"]
    print(f"ratio {ratio:.3f} (target: under {TARGET})")
    raise SystemExit(ratio >= TARGET)


if __name__ == "__main__":
    main()
