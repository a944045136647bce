from tests.support.answers import Right, Swap, Wrong

KEEP = "g = g if keepdims else np.expand_dims(g, axes)\n"
ONES = "np.ones(x.shape)"
FIRST_WINNER = """
rest = [a for a in range(x.ndim) if a not in axes]
moved = x.data.transpose(*rest, *axes)
rows = moved.reshape(y.size, -1)
grad = np.zeros(rows.shape)
grad[np.arange(y.size), rows.argmax(1)] = g.ravel()
return grad.reshape(moved.shape).transpose(np.argsort([*rest, *axes]))
"""
SOFTMAX = KEEP + "e = np.exp({})\nreturn g * e / e.sum(axes, keepdims=True)"
COUNT = "winners.sum(axes, keepdims=True)"

ANSWERS = [
    Wrong("sum", "return g", "shape"),
    Wrong("sum", f"return {ONES}", "upstream-ignored"),
    Wrong("sum", f"return g * {ONES}", None, "last axis"),
    Wrong("sum", f"return np.expand_dims(g, axes) * {ONES}", "shape", "keepdims"),
    Wrong("sum", Swap("g, axes", "g, -1 if axis else 0"), "value", "equal lengths"),
    Right(
        "sum",
        "kept = np.where(np.isin(range(x.ndim), axes), 1, x.shape).astype(int)\n"
        "return np.zeros(x.shape) + g.reshape(kept)",
    ),
    Wrong("mean", KEEP + f"return g * {ONES}", "scale"),
    Wrong("mean", KEEP + f"return g * {ONES} / x.size", "scale", "first axis"),
    Wrong(
        "mean",
        KEEP + f"return g * {ONES} / (x.size if axis is None else x.shape[axes[0]])",
        "scale",
        "several axes",
    ),
    Right("mean", KEEP + "return (np.broadcast_to(g * g.size / x.size, x.shape).tolist(),)"),
    Wrong("max", KEEP + "return g * (x.data == y)", "value", "tie"),
    Wrong("max", Swap(COUNT, "winners.sum()"), "scale", "first axis"),
    Wrong("max", Swap(COUNT, "(winners.sum() / y.size)"), "value", "uneven ties"),
    Wrong("max", Swap("x.data == y", "np.isclose(x.data, y)"), "value", "near tie"),
    Wrong("max", KEEP + f"return g * {ONES}", "value"),
    Right("max", FIRST_WINNER),
    Wrong("min", KEEP + "return g * (x.data == y)", "value", "tie"),
    Wrong("min", Swap("return winners", "return -1.0 * winners"), "sign"),
    Wrong("min", FIRST_WINNER, "value"),
    Right("min", FIRST_WINNER.replace("argmax", "argmin")),
    Wrong("logsumexp", SOFTMAX.format("x.data"), "non-finite", "large"),
    Wrong("logsumexp", SOFTMAX.format("x.data - x.data.max()"), "non-finite", "rows far apart"),
    Wrong("logsumexp", KEEP + "return g * np.exp(x.data - shift)", "scale"),
    Wrong("logsumexp", "return np.exp(x.data - y)", "upstream-ignored"),
    Right("logsumexp", SOFTMAX.format("x.data - shift")),
    Wrong("var", KEEP + "return g * 2 * d * y.size / x.size", "scale", "ddof"),
    Wrong("var", KEEP + "return g * d / divisor", "scale"),
    Wrong("var", KEEP + "return g * 2 * d / divisor * (1 - y.size / x.size)", "scale"),
    Wrong("var", KEEP + "return g * 2 * x.data / divisor", "value"),
    Right("var", KEEP + "e = 2 * g * d / divisor\nreturn e - e.mean(axes, keepdims=True)"),
    Wrong("std", KEEP + "return g * d / (divisor * y)", "non-finite", "constant"),
    Wrong("std", KEEP + "return g * d / (divisor * y + 1e-12)", "zero", "tiny spread"),
    Wrong("std", KEEP + "return g * d / (divisor * y) if y.all() else 0 * d", "zero", "constant"),
    Wrong("std", Swap("divisor", "(divisor + ddof)"), "scale", "ddof"),
    Wrong(
        "std",
        KEEP + "s = x.data.std(axes, keepdims=True, ddof=ddof)\n"
        "return np.nan_to_num(g * (x.data - x.data.mean(axes, keepdims=True)) / (divisor * s))",
        "value",
        "constant that rounds",
    ),
    Right("std", KEEP + "return np.nan_to_num(g * d / y / divisor)"),
    Right(
        "std",
        KEEP + "e = x.data - x.data.mean(axes, keepdims=True)\n"
        "return np.where(y > 0, g * e / y, 0) / divisor",
    ),
    Wrong("cumsum", "return np.cumsum(g, axis).reshape(x.shape)", "value"),
    Wrong("cumsum", "return g.reshape(x.shape)", "diagonal-only"),
    Wrong("cumsum", "return np.cumsum(g[::-1], axis)[::-1].reshape(x.shape)", "value", "last axis"),
    Wrong("cumsum", Swap(".reshape(x.shape)", ""), "shape", "flattened"),
    Right("cumsum", "return (g.sum(axis, keepdims=True) - g.cumsum(axis) + g).reshape(x.shape)"),
    Wrong(
        "cumsum",
        Swap(".reshape(x.shape)", ".reshape(x.shape).squeeze()"),
        "shape",
        "axis of length 1",
    ),
]
