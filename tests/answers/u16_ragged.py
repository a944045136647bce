from tests.support.answers import Right, Swap, Wrong

PLACE = "dx = np.zeros_like(x.data)\ndx[{}] = g\nreturn dx".format
FIRST_WINNER = """
dx = np.zeros(x.shape)
for k, (start, n) in enumerate(zip(starts(lengths), lengths)):
    dx[start + x.data[start : start + n].argmax(axis=0), range(x.shape[1])] = g[k]
return dx
"""
JACOBIANS = """
dx = np.empty(x.shape)
for start, n in zip(starts(lengths), lengths):
    for j in range(x.shape[1]):
        s = y[start : start + n, j]
        dx[start : start + n, j] = g[start : start + n, j] @ (np.diag(s) - np.outer(s, s))
return dx
"""
SHIFTS = """
dx, slots = np.zeros(x.shape), g.reshape(columns.shape)
for t in range(rows):
    for slot, offset in enumerate(offsets):
        if 0 <= t + offset < rows and owners(lengths)[t + offset] == owners(lengths)[t]:
            dx[t + offset] += slots[t, slot]
return dx
"""
ROW_BY_ROW = """
dtable = np.zeros(table.shape)
for named, row in zip(indices, g):
    dtable[named] += row
return dtable
"""
INTERLEAVED = """
code = np.zeros((n, dim))
angles = np.outer(np.arange(n), np.exp(-np.log(period) * np.arange(0, dim, 2) / dim))
code[:, 0::2] = np.sin(angles)
code[:, 1::2] = np.cos(angles)[:, : dim // 2]
return code
"""

ANSWERS = [
    Wrong("reduce_sum", "return g", "shape"),
    Wrong("reduce_sum", "return np.ones_like(x.data)", "upstream-ignored"),
    Wrong("reduce_sum", "return np.repeat(g, lengths[0], axis=0)", "shape", "unequal lengths"),
    Wrong(
        "reduce_sum",
        "first = np.isin(range(len(x)), starts(lengths))\nreturn g[np.cumsum(first) - 1]",
        "value",
        "empty sequences",
    ),
    Right("reduce_sum", "return np.repeat(g, lengths, axis=0)"),
    Wrong("reduce_mean", "return g[owners(lengths)]", "scale"),
    Wrong("reduce_mean", "return g[owners(lengths)] / lengths.mean()", "value", "unequal lengths"),
    Wrong("reduce_mean", "g /= counts\nreturn g[owners(lengths)]", "mutates-input"),
    Right("reduce_mean", "return np.repeat(g / lengths[:, None], lengths, axis=0)"),
    Wrong("reduce_first", PLACE(": len(g)"), "value"),
    Wrong("reduce_first", PLACE("np.arange(len(g)) * lengths[0]"), "value", "unequal lengths"),
    Wrong("reduce_first", Swap("np.zeros_like(x.data)", "x.data"), "mutates-input"),
    Right("reduce_first", "return g[owners(lengths)] * (positions(lengths) == 0)[:, None]"),
    Wrong("reduce_last", PLACE("lengths - 1"), "value"),
    Wrong("reduce_last", PLACE("starts(lengths) - 1"), "value"),
    Wrong("reduce_last", PLACE("np.cumsum(lengths)"), None),
    Right("reduce_last", "return np.eye(len(x))[:, starts(lengths) + lengths - 1] @ g"),
    Wrong("reduce_max", "o = owners(lengths)\nreturn g[o] * (x.data == y[o])", "value", "tie"),
    Wrong(
        "reduce_max",
        "return g[owners(lengths)] * np.isin(x.data, y)",
        "value",
        "equal across sequences",
    ),
    Wrong(
        "reduce_max",
        Swap("x.data == y[owner]", "np.isclose(x.data, y[owner])"),
        "value",
        "close values",
    ),
    Wrong(
        "reduce_max",
        Swap("x.data == y[owner]", "x.data * (x.data == y[owner])"),
        "non-finite",
        "all zero",
    ),
    Wrong("reduce_max", FIRST_WINNER.replace("dx[start + ", "dx["), "value"),
    Right("reduce_max", FIRST_WINNER),
    Wrong("pad_sequences", "return g.reshape(-1, x.shape[1])", "shape", "unequal lengths"),
    Wrong(
        "pad_sequences", "return g.reshape(-1, x.shape[1])[: len(x)]", "value", "unequal lengths"
    ),
    Wrong("pad_sequences", "return g[padded.any(axis=2)]", "shape", "zero rows"),
    Right("pad_sequences", "return np.concatenate([rows[:n] for rows, n in zip(g, lengths)])"),
    Wrong("softmax_sequences", "return g * y * (1 - y)", "diagonal-only"),
    Wrong("softmax_sequences", "return y * (g - (g * y).sum(axis=0))", "value"),
    Wrong("softmax_sequences", "return y * (g - (g * y).sum(axis=1, keepdims=True))", "value"),
    Wrong(
        "softmax_sequences",
        "return y * (g - np.add.reduceat(g * y, starts(lengths))[owner])",
        None,
        "empty sequences",
    ),
    Right("softmax_sequences", JACOBIANS),
    Wrong("scatter_add", "return g, None, g[indices]", "arity"),
    Wrong("scatter_add", "return g, g[np.sort(indices)]", "value"),
    Wrong(
        "scatter_add",
        "return g, (g / np.bincount(indices, minlength=len(g))[:, None])[indices]",
        "value",
        "repeated index",
    ),
    Right("scatter_add", "return g.copy(), np.eye(len(g))[indices] @ g"),
    Wrong(
        "gather_add",
        Swap("np.add.at(dtable, indices, g[:, None])", "dtable[indices] += g[:, None]"),
        "value",
        "repeated index",
    ),
    Wrong("gather_add", ROW_BY_ROW, "value", "repeat in a row"),
    Wrong("gather_add", Swap("g[:, None]", "g[:, None] / indices.shape[1]"), "scale"),
    Right("gather_add", "return np.eye(len(table))[indices].sum(axis=1).T @ g"),
    Wrong("seq2col", "return g.reshape(columns.shape).sum(axis=1)", "value"),
    Wrong(
        "seq2col",
        Swap("np.add.at(dx, sources[inside], g", "dx[sources[inside]] += (g"),
        "value",
    ),
    Wrong(
        "seq2col",
        SHIFTS.replace(" and owners(lengths)[t + offset] == owners(lengths)[t]", ""),
        "value",
        "several sequences",
    ),
    Right("seq2col", SHIFTS),
    Wrong("position_encode", Swap("2 * (column // 2)", "column"), "value"),
    Wrong("position_encode", Swap("column % 2 == 0", "column < dim / 2"), "value"),
    Wrong("position_encode", INTERLEAVED.replace("[:, : dim // 2]", ""), None, "odd dim"),
    Wrong("position_encode", Swap("period **", "10000 **"), "value", "period"),
    Right("position_encode", INTERLEAVED),
    Wrong(
        "reduce_max",
        Swap("x.data == y[owner]", "np.abs(x.data - y[owner]) < 1e-9"),
        "value",
        "near tie",
    ),
    Wrong(
        "reduce_sum",
        Swap("g[owners(lengths)]", "g[owners(lengths)].squeeze()"),
        "shape",
        "one feature",
    ),
]
