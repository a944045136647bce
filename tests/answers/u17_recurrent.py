from tests.support.answers import Right, Swap, Wrong

BY_CELLS = """
dh, dc = g[total : total + batch].copy(), g[total + batch :].copy()
dx, dweights = np.zeros(x.shape), [0, 0, 0, 0]
for alive, rows in steps[::-1]:
    inputs = [Tensor(a, True) for a in (x.data[rows], h_prev[rows], c_prev[rows])]
    node = lstm_cell(*inputs, *(Tensor(p.data, True) for p in parents[3:]))[0].parents[0]
    dx[rows], dh[alive], dc[alive], *step = node.grad_fn(np.stack([dh[alive] + g[rows], dc[alive]]))
    dweights = [old + new for old, new in zip(dweights, step)]
return [dx, dh, dc, *dweights]
"""
SPLIT = "dy, dh, dc = np.split(g.copy(), [total, total + batch])"
FLIPPING = """
ends = np.cumsum(lengths)
flip = np.concatenate([np.arange(end - n, end)[::-1] for end, n in zip(ends, lengths)])
finals = []
for layer in range(self.num_layers):
    y, final = ops.lstm(x, lengths, h0[len(finals)], c0[len(finals)], *self.weights(layer))
    finals.append(final)
    if self.bidirectional:
        k = len(finals)
        back, final = ops.lstm(x[flip], lengths, h0[k], c0[k], *self.weights(layer, 1))
        y = ops.concat([y, back[flip]], axis=-1)
        finals.append(final)
    x = y
return x, [ops.stack(states) for states in zip(*finals)]
"""

ANSWERS = [
    Wrong("lstm_cell", Swap("dc = dc + dh", "dc = dh"), "value", "new c"),
    Wrong("lstm_cell", Swap("dc = dc + dh", "dc += dh"), "mutates-input", "new c"),
    Wrong("lstm_cell", Swap("dn * (1 - n**2)", "dn * n * (1 - n)"), "value"),
    Wrong("lstm_cell", Swap("dc * c.data", "dc * c_new"), "value"),
    Wrong("lstm_cell", Swap("dbias, dbias", "dbias"), "arity"),
    Wrong("lstm_cell", Swap("dbias, dbias", "dbias / 2, dbias / 2"), "scale"),
    Wrong("lstm_cell", Swap("dz.T @ x.data", "x.data.T @ dz"), "shape"),
    Wrong("lstm_cell", Swap("dh * squashed", "dh * h_new / o"), "non-finite", "saturated"),
    Right("lstm_cell", Swap("(1 - squashed**2)", "np.cosh(c_new) ** -2")),
    Wrong("lstm", Swap("reversed(steps)", "steps"), "value", "several steps"),
    Wrong("lstm", Swap("dh[alive] + dy[rows]", "dy[rows]"), "value", "several steps"),
    Wrong("lstm", Swap("dz.T @ h_prev", "dz.T @ y"), "value"),
    Wrong("lstm", Swap(SPLIT, f"{SPLIT}\ndh[:] = 0"), "value", "final h"),
    Wrong("lstm", Swap(SPLIT, f"{SPLIT}\ndc[:] = 0"), "value", "final c"),
    Wrong("lstm", Swap("g.copy()", "g"), "mutates-input", "final h"),
    Wrong("lstm", Swap("[alive]", "[: len(alive)]"), "value", "unequal lengths"),
    Wrong("lstm", Swap("reversed(steps)", "reversed(time_steps(lengths))"), "value", "reverse"),
    Wrong("lstm", BY_CELLS.replace("old + new", "new"), "value", "several steps"),
    Wrong("lstm", BY_CELLS.replace("[::-1]", "[::-1][:50]"), "value", "long sequence"),
    Right("lstm", BY_CELLS),
    Wrong(
        "LSTM.forward", Swap("layer * self.directions + direction", "layer"), "value", "everything"
    ),
    Wrong("LSTM.forward", Swap("h0[k], c0[k]", "h0[k].data, c0[k].data"), "zero", "initial state"),
    Wrong("LSTM.forward", Swap(", reverse=direction == 1", ""), "value", "both directions"),
    Wrong("LSTM.forward", FLIPPING.replace("back[flip]", "back"), "value", "both directions"),
    Wrong("LSTM.forward", Swap("ops.stack(hs), ops.stack(cs)", "h, c"), "shape"),
    Wrong("LSTM.forward", Swap("ops.stack(hs), ops.stack(cs)", "hs, cs"), "shape"),
    Right("LSTM.forward", FLIPPING),
    Wrong("gru_cell", Swap(" + g * z", ""), "value"),
    Wrong("gru_cell", Swap("dn * r])", "dn])"), "value"),
    Wrong("gru_cell", Swap("(h.data - n)", "(n - h.data)"), "value"),
    Right(
        "gru_cell",
        Swap("g * (h.data - n) * z * (1 - z)", "g * (h.data - n) / (2 + 2 * np.cosh(x_z + h_z))"),
    ),
]
