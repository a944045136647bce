from tests.support.answers import Right, Swap, Wrong

SCATTER = "dx = np.zeros_like(x.data)\n{}\nreturn dx".format
ROWS = "dw = np.zeros_like(weight.data)\n{}\nreturn dw".format
PERMUTED = "return g.T if axes is None else g.transpose({})".format
LENGTHS = "lengths = [part.shape[axis] for part in parts]\n"
BATCHED = "return unbroadcast(g @ b.data.mT, a.shape), unbroadcast(a.data.mT @ g, b.shape)"

ONLY_ARRAYS_REPEAT = """
if isinstance(index, (list, np.ndarray)):
    np.add.at(dx, index, g)
else:
    dx[index] = g
"""
BY_POSITION = """
places = np.arange(x.size).reshape(x.shape)[index]
return np.bincount(np.ravel(places), np.ravel(g), x.size).reshape(x.shape)
"""
SLICES = """
grads, start = [], 0
for part in parts:
    stop = start + part.shape[axis]
    grads.append(g[(slice(None),) * {} + (slice(start, stop),)])
    start = stop
return grads
""".format
EINSUM = """
A, B, G = a.data, b.data, g
if b.ndim == 1:
    B, G = B[:, None], G[..., None]
if a.ndim == 1:
    A, G = A[None], G[..., None, :]
da = unbroadcast(np.einsum("...ij,...kj->...ik", G, B), A.shape)
db = unbroadcast(np.einsum("...ik,...ij->...kj", A, G), B.shape)
return da.reshape(a.shape), db.reshape(b.shape)
"""
SKIPS_CONSTANTS = """
A = a.data if a.ndim > 1 else a.data[None, :]
B = b.data if b.ndim > 1 else b.data[:, None]
if B.ndim == 2:
    A = as_rows(A)  # the product then sums over the batch, with no array per matrix
batch = np.broadcast_shapes(A.shape[:-2], B.shape[:-2])
G = g.reshape(*batch, A.shape[-2], B.shape[-1])
da = db = None
if a.requires_grad:
    da = unbroadcast(G @ B.mT, A.shape).reshape(a.shape)
if b.requires_grad:
    db = unbroadcast(A.mT @ G, B.shape).reshape(b.shape)
return da, db
"""

ANSWERS = [
    Wrong("reshape", "return g", "shape"),
    Wrong("reshape", "return g.reshape(x.shape, order='F')", "value"),
    Wrong("reshape", "return g.T.reshape(x.shape)", "value", "swapped lengths"),
    Wrong("reshape", "return x.data", "upstream-ignored"),
    Wrong("reshape", SCATTER("dx.ravel()[:] = g.ravel()"), "zero", "column-major"),
    Right("reshape", SCATTER("dx.flat = g.flat")),
    Wrong("transpose", "return g.T", "shape", "swap"),
    Wrong("transpose", "return g.transpose(axes)", "shape", "cycle"),
    Wrong("transpose", "return g.reshape(x.shape)", "value"),
    Wrong("transpose", PERMUTED("np.argsort(axes)"), "shape", "negative axis"),
    Wrong("transpose", PERMUTED("[g.shape.index(n) for n in x.shape]"), None, "equal lengths"),
    Right("transpose", "return g.T if axes is None else np.moveaxis(g, range(g.ndim), axes)"),
    Right("transpose", SCATTER("dx.transpose(axes)[...] = g")),
    Wrong("getitem", "return g", "shape"),
    Wrong("getitem", SCATTER("dx[index] = 1"), "upstream-ignored"),
    Wrong("getitem", SCATTER("dx[index] = g"), "value", "repeated index"),
    Wrong("getitem", SCATTER("dx[index] += g"), "value", "repeated index"),
    Wrong("getitem", SCATTER(ONLY_ARRAYS_REPEAT), "value", "pairs"),
    Wrong("getitem", "dx = x.data\ndx[index] = g\nreturn dx", "mutates-input"),
    Right("getitem", SCATTER("np.add.at(dx, index, g)")),
    Right("getitem", BY_POSITION),
    Wrong("concat", "return g", "arity"),
    Wrong("concat", "return np.array_split(g, len(parts), axis)", "shape", "unequal lengths"),
    Wrong("concat", LENGTHS + "return np.split(g, lengths[:-1], axis)", "shape", "three parts"),
    Wrong("concat", LENGTHS + "return np.split(g, np.cumsum(lengths), axis)", "arity"),
    Wrong("concat", LENGTHS + "return np.split(g, np.cumsum(lengths)[:-1])", "shape", "axis 1"),
    Wrong("concat", SLICES("axis"), "shape", "negative axis"),
    Right("concat", SLICES("(axis % g.ndim)")),
    Wrong("stack", "return list(g)", "arity", "axis 1"),
    Wrong("stack", "return np.split(g, len(parts), axis)", "shape"),
    Wrong("stack", "return list(g.swapaxes(0, axis))", "shape", "last axis"),
    Wrong("stack", "return np.moveaxis(g, axis, 0)", "arity"),
    Wrong(
        "stack",
        "return [piece.squeeze() for piece in np.split(g, len(parts), axis)]",
        "shape",
        "axis of length 1",
    ),
    Right("stack", "return (g.take(i, axis) for i in range(len(parts)))"),
    Wrong("matmul", "return g @ b.data.T, a.data.T @ g", None, "batch"),
    Wrong("matmul", "return g @ b.data.T, g.T @ a.data", "shape"),
    Wrong("matmul", "return g @ b.data.mT, a.data.mT @ g", "shape", "shared b"),
    Wrong("matmul", BATCHED, None, "matrix by vector"),
    Wrong("matmul", Swap(".reshape(b.shape)", ""), "shape", "matrix by vector"),
    Wrong("matmul", Swap("A.mT @ G", "A.mT @ G / A.shape[-2]"), "scale"),
    Right("matmul", EINSUM),
    Right("matmul", SKIPS_CONSTANTS),
    Wrong("embedding", "return g", "value"),
    Wrong("embedding", "return g[indices]", "value"),
    Wrong("embedding", ROWS("dw[indices] += g"), "value", "repeated index"),
    Wrong("embedding", ROWS("for i, row in zip(indices, g):\n    dw[i] += row"), "value", "batch"),
    Right("embedding", ROWS("for at in np.ndindex(indices.shape):\n    dw[indices[at]] += g[at]")),
    Right("embedding", "return as_rows(np.eye(len(weight))[indices]).T @ as_rows(g)"),
    Wrong(
        "embedding",
        Swap(
            "np.add.at(dweight, indices, g)", "np.add.at(dweight, indices.squeeze(), g.squeeze())"
        ),
        None,
        "one feature",
    ),
]
