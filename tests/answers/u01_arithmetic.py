from tests.support.answers import Right, Swap, Wrong

LOOPS = """
while grad.ndim > len(shape):
    grad = grad.sum(axis=0)
for axis, n in enumerate(shape):
    if n == 1:
        grad = grad.sum(axis=axis, keepdims=True)
return grad
"""
BOTH = "return unbroadcast({}, a.shape), unbroadcast({}, b.shape)".format

ANSWERS = [
    Wrong("unbroadcast", "return grad", "shape"),
    Wrong("unbroadcast", LOOPS.replace("sum", "mean"), "scale"),
    Wrong("unbroadcast", LOOPS.replace("while", "if"), "shape", "two new axes"),
    Wrong("unbroadcast", LOOPS.replace(", keepdims=True", ""), "shape", "stretched axis"),
    Wrong("unbroadcast", "return grad.sum(axis=0)", "shape", "same shape"),
    Right("unbroadcast", LOOPS),
    Wrong("add", "return g, g", "shape", "broadcast"),
    Wrong("add", "return g, unbroadcast(g, b.shape)", "shape", "broadcast both"),
    Wrong("add", "return g", "arity"),
    Wrong("add", "return np.ones(a.shape), np.ones(b.shape)", "upstream-ignored"),
    Wrong("add", "a.grad = g\nb.grad = g", "arity"),
    Right("add", "return [unbroadcast(g, p.shape) if p.requires_grad else None for p in (a, b)]"),
    Wrong("sub", BOTH("g", "g"), "sign"),
    Wrong("sub", "da = g.copy()\ng *= -1\n" + BOTH("da", "g"), "mutates-input"),
    Right("sub", "print(g)\nreturn unbroadcast(g, a.shape), -unbroadcast(g, b.shape)"),
    Wrong("mul", BOTH("g * a.data", "g * b.data"), "value"),
    Wrong("mul", "return b.data, a.data", "upstream-ignored"),
    Wrong("mul", "return g * b.data, g * a.data", "shape", "broadcast"),
    Wrong("mul", "return g * b, g * a", "arity"),
    Wrong("mul", BOTH("g + b.data", "g + a.data"), "not-linear"),
    Wrong(
        "mul",
        "y = a.data * b.data\n" + BOTH("g * y / a.data", "g * y / b.data"),
        "non-finite",
        "zeros",
    ),
    Right("mul", "x, y = np.broadcast_arrays(a.data, b.data)\n" + BOTH("y * g", "x * g")),
    Wrong("div", BOTH("g / b.data", "-g * a.data / b.data**2"), "non-finite", "tiny operands"),
    Wrong("div", BOTH("g / b.data", "g * y / b.data"), "sign"),
    Wrong("div", BOTH("g / b.data", "-g * y"), "value"),
    Wrong("div", BOTH("g * y / a.data", "-g * y / b.data"), "non-finite", "zero numerator"),
    Right("div", BOTH("g * b.data**-1", "-g * a.data / b.data / b.data")),
    Wrong("power", "return g * p * x.data ** (p - 1)", "non-finite", "exponent 0"),
    Wrong("power", "return g * x.data ** (p - 1)", "scale"),
    Wrong("power", "return g * p * x.data**p", "value"),
    Wrong("power", "return g * p * x.data**p / x.data", "non-finite", "zero base"),
    Wrong("power", Swap("x.data", "abs(x.data)"), "value", "negative base"),
    Right("power", "return np.where(p == 0, 0, g * p * x.data ** (p - 1))"),
]
