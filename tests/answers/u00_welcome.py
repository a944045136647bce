from tests.support.answers import Right, Swap, Wrong

IN_PLACE = """
grad = np.zeros(x.size)
flat = x.reshape(-1)
for i in range(x.size):
    flat[i] += h
    above = f(x)
    flat[i] -= 2 * h
    below = f(x)
    flat[i] += h
    grad[i] = (above - below) / (2 * h)
return grad.reshape(x.shape)
"""
CENTRAL = "(f(x + step) - f(x - step)) / (2 * h)"
NAME = "numerical_gradient"

ANSWERS = [
    Wrong("square", "return 2 * x.data", "upstream-ignored"),
    Wrong("square", "return g * x.data", "scale"),
    Wrong("square", "return g * 2 * x", "arity"),
    Wrong("square", "return 2 * g", "value"),
    Wrong("square", "return g**2", "not-linear"),
    Wrong("square", "g * 2 * x.data", "arity"),
    Wrong("square", "return 2 * g * np.sqrt(x.data**2)", "value", "negative"),
    Right("square", "return ((x.data + x.data) * g,)"),
    Wrong(NAME, Swap(CENTRAL, "(f(x + step) - f(x)) / h"), "value", "both sides"),
    Wrong(NAME, Swap("/ (2 * h)", "/ h"), "scale"),
    Wrong(NAME, Swap("/ (2 * h)", "/ 2 * h"), "scale"),
    Wrong(NAME, Swap(CENTRAL, "(f(x + step / 2) - f(x - step / 2)) / h"), "value", "step"),
    Wrong(NAME, "h = 1e-5" + IN_PLACE, "value", "step"),
    Wrong(NAME, IN_PLACE.replace("f(x)\n    flat[i] += h", "f(x)"), "value", "one at a time"),
    Wrong(NAME, "return (f(x + h) - f(x - h)) / (2 * h)", "shape"),
    Wrong(NAME, Swap("np.ndindex(x.shape)", "range(len(x))"), "value", "several axes"),
    Right(NAME, IN_PLACE),
    Right(
        NAME,
        "steps = h * np.eye(x.size).reshape(-1, *x.shape)\n"
        "return np.reshape([(f(x + s) - f(x - s)) / h / 2 for s in steps], x.shape)",
    ),
]
