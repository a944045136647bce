from tests.support.answers import Right, Swap, Wrong

TURN = """
ga, gb = g[..., :half], g[..., half : 2 * half]
dx = {}
dx[..., :half], dx[..., half : 2 * half] = {}
return dx
""".format
BACK = "ga * cos + gb * sin, gb * cos - ga * sin"
COMPLEX = """
z = (g[..., :half] + 1j * g[..., half : 2 * half]) * np.exp(-1j * angles)
return np.concatenate([z.real, z.imag, g[..., 2 * half :]], -1)
"""

DS = "p * (dp - (g * y).sum(axis=-1, keepdims=True))"
JACOBIAN = (
    "np.einsum('...j,...jk->...k', dp, p[..., None] * (np.eye(p.shape[-1]) - p[..., None, :]))"
)
UNBROADCAST = "unbroadcast(dq, q.shape), unbroadcast(dk, k.shape), unbroadcast(dv, v.shape)"

MHA = "MultiheadAttention.forward"
HEAD_BY_HEAD = """
W, b, outputs = self.in_proj_weight, self.in_proj_bias, []
for h in range(H):
    q, k, v = (
        x @ W[at : at + D].T + (0 if b is None else b[at : at + D])
        for x, at in [(query, h * D), (key, E + h * D), (value, 2 * E + h * D)]
    )
    own = None if mask is None else np.broadcast_to(mask, (B, H, L, key.shape[1]))[:, h]
    outputs.append(ops.attention(q, k, v, own, causal))
return self.out_proj(ops.concat(outputs, axis=-1))
"""

BLOCK_BY_BLOCK = """
rows, cols = spans(Q_LEN, BLOCK_SIZE), spans(KV_LEN, BLOCK_SIZE)
visible, full = np.zeros((2, B, H, len(rows), len(cols)), bool)
for i, down in enumerate(rows):
    for j, across in enumerate(cols):
        block = allowed(mask_mod, B, H, down, across)
        visible[:, :, i, j], full[:, :, i, j] = block.any((2, 3)), block.all((2, 3))
return BlockMask(visible, full, mask_mod, (Q_LEN, KV_LEN), BLOCK_SIZE)
"""
PIECE = "allowed(mask_mod, B, H, down, across)"

FLEX = "flex_attention"
VISIT = "for rows, cols in scores.blocks():"
EVERY_BLOCK = "for rows, cols in product(spans(q.shape[2], 32), spans(k.shape[2], 32)):"
ASSEMBLED = """
s, slope = np.full((*q.shape[:3], k.shape[2]), -np.inf), np.zeros((*q.shape[:3], k.shape[2]))
for rows, cols in scores.blocks():
    s[:, :, rows, cols], slope[:, :, rows, cols] = scores.with_slope(rows, cols)
p = np.exp(s - lse)
ds = p * (g @ v.mT - (g * y).sum(-1, keepdims=True)) * slope * scale
dk, dv = (sum(d[:, i::group] for i in range(group)) for d in (ds.mT @ q, p.mT @ g))
return ds @ k, dk, dv
"""
TWO_PASSES = """
dq, dk, dv, delta = np.zeros(q.shape), np.zeros(key.shape), np.zeros(value.shape), 0 * lse
for rows, cols in scores.blocks():
    p = np.exp(scores.block(rows, cols) - lse[..., rows, :])
    delta[..., rows, :] += (p * (g[..., rows, :] @ v[..., cols, :].mT)).sum(-1, keepdims=True)
for rows, cols in reversed(list(scores.blocks())):
    s, slope = scores.with_slope(rows, cols)
    p = np.exp(s - lse[..., rows, :])
    ds = scale * slope * p * (g[..., rows, :] @ v[..., cols, :].mT - delta[..., rows, :])
    for h in range(q.shape[1]):
        dq[:, h, rows] += ds[:, h] @ k[:, h, cols]
        dk[:, h // group, cols] += ds[:, h].mT @ q[:, h, rows]
        dv[:, h // group, cols] += p[:, h].mT @ g[:, h, rows]
return dq, dk, dv
"""

ANSWERS = [
    Wrong("rotary", TURN("g.copy()", "ga * cos - gb * sin, gb * cos + ga * sin"), "value"),
    Wrong("rotary", TURN("g.copy()", "ga * cos, gb * cos"), "diagonal-only"),
    Wrong("rotary", TURN("np.zeros_like(g)", BACK), "value", "partial"),
    Wrong("rotary", TURN("g", BACK), "mutates-input"),
    Wrong("rotary", Swap(", g_rest], axis", "], axis"), "shape", "partial"),
    Right("rotary", TURN("g.copy()", BACK)),
    Right("rotary", COMPLEX),
    Wrong("attention", Swap("scale * ", ""), "scale"),
    Wrong("attention", Swap("scale * ", "q.shape[-1] ** -0.5 * "), "scale", "scale"),
    Wrong("attention", Swap(DS, "p * (1 - p) * dp"), "value"),
    Wrong("attention", Swap(".mT", ".T"), None, "heads"),
    Wrong("attention", Swap(UNBROADCAST, "dq, dk, dv"), "shape", "shared keys"),
    Wrong(
        "attention",
        Swap(
            "(g * y).sum(axis=-1, keepdims=True)",
            "(dp * p).sum(-1)[..., None] / p.sum(-1)[..., None]",
        ),
        "non-finite",
        "hidden row",
    ),
    Right("attention", Swap(DS, JACOBIAN)),
    Wrong(
        MHA,
        Swap("reshape(B, x.shape[1], H, D).transpose(0, 2, 1, 3)", "reshape(B, H, -1, D)"),
        "value",
        "two heads",
    ),
    Wrong(MHA, Swap("y.transpose(0, 2, 1, 3)", "y"), "value", "two heads"),
    Wrong(MHA, Swap("[third].T", "[third]"), "value"),
    Wrong(MHA, Swap("[third].T", ".data[third].T"), "zero"),
    Wrong(MHA, Swap("x.shape[1]", "L"), None, "other length"),
    Wrong(MHA, Swap("mask, causal", "mask"), "value", "causal"),
    Wrong(MHA, Swap("mask, causal", "mask, causal, E**-0.5"), "value", "two heads"),
    Wrong(MHA, Swap("(query, key, value)", "(query, value, key)"), "value", "own keys and values"),
    Right(MHA, HEAD_BY_HEAD),
    Wrong(
        "create_block_mask",
        BLOCK_BY_BLOCK.replace(PIECE, PIECE + "[..., [0, -1], :][..., [0, -1]]"),
        "value",
    ),
    Wrong(
        "create_block_mask",
        BLOCK_BY_BLOCK.replace("block.all((2, 3))", "block.sum((2, 3)) == BLOCK_SIZE**2"),
        "value",
        "short blocks",
    ),
    Wrong("create_block_mask", BLOCK_BY_BLOCK.replace("(2, 3)", ""), "value", "batch and heads"),
    Wrong(
        "create_block_mask",
        BLOCK_BY_BLOCK.replace(
            PIECE, "allowed(mask_mod, B, H, slice(0, Q_LEN), slice(0, KV_LEN))[:, :, down, across]"
        ),
        "value",
        "memory",
    ),
    Wrong("create_block_mask", BLOCK_BY_BLOCK.replace(", bool)", ")"), "value"),
    Right("create_block_mask", BLOCK_BY_BLOCK),
    Wrong(FLEX, Swap("+=", "="), "value", "several blocks"),
    Wrong(FLEX, Swap(" * slope", ""), "value", "soft cap"),
    Wrong(FLEX, Swap(" * scale", ""), "scale"),
    Wrong(
        FLEX, Swap("delta[:, :, rows]", "(p * dp).sum(-1)[..., None]"), "value", "several blocks"
    ),
    Wrong(FLEX, Swap(".sum(axis=2)", ".mean(axis=2)"), "scale", "grouped heads"),
    Wrong(
        FLEX,
        Swap(
            "*key.shape[:2], group, *d.shape[2:]).sum(axis=2)",
            "len(d), group, -1, *d.shape[2:]).sum(axis=1)",
        ),
        "value",
        "grouped heads",
    ),
    Wrong(
        FLEX,
        Swap("np.exp(s - lse[:, :, rows])", "np.exp(s) * np.exp(-lse[:, :, rows].clip(-700))"),
        "non-finite",
        "large scores",
    ),
    Wrong(FLEX, Swap(VISIT, EVERY_BLOCK), "value", "empty blocks"),
    Wrong(FLEX, ASSEMBLED, "value", "memory"),
    Right(FLEX, TWO_PASSES),
    Wrong(
        "attention",
        "dp = g @ v.data.mT\n"
        "ds = scale * p * (dp - (dp * p).sum(-1, keepdims=True))\n"
        "dq, dk = unbroadcast(ds @ k.data, q.shape), unbroadcast(ds.mT @ q.data, k.shape)\n"
        "return dq, dk, unbroadcast(p.mT @ g, (*k.shape[:-1], v.shape[-1]))",
        "shape",
        "shared values",
    ),
    Wrong("flex_attention", Swap("* slope", "* np.abs(slope)"), "sign", "negative slope"),
    Wrong(
        "attention",
        Swap("scale * (ds @ k.data)", "abs(scale) * (ds @ k.data)"),
        "sign",
        "negative scale",
    ),
    Wrong(
        "attention",
        Swap("scale * (ds @ k.data)", "(scale or q.shape[-1] ** -0.5) * (ds @ k.data)"),
        "value",
        "zero scale",
    ),
]
