from tests.support.answers import Right, Swap, Wrong

OPPOSITE = "d = {}\nreturn d, -d".format
SOFTMAX = "s = exps / totals[:, None]\n"
NAIVE_SOFTMAX = "s = np.exp(logits.data)\ns /= s.sum(1, keepdims=True)\n"
MINUS_ONE = "s[rows, targets] -= 1\n"
JACOBIAN = """
s, u = np.moveaxis(y, axis, -1), np.moveaxis(g, axis, -1)
jacobian = s[..., None] * (np.eye(s.shape[-1]) - s[..., None, :]) / temperature
return np.moveaxis(np.einsum("...i,...ij->...j", u, jacobian), -1, axis)
"""
THROUGH_THE_LOG = """
s = np.exp(y)
return s * (g / s - np.sum(g, axis, keepdims=True))
"""
THROUGH_P = """
p = logistic(z)
return g * (p - t) / (p * (1 - p)) * p * (1 - p) / z.size, -g * z / z.size
"""

ANSWERS = [
    Wrong("softmax", "return g * y * (1 - y) / temperature", "diagonal-only"),
    Wrong("softmax", "return y * (1 - y.sum(axis, keepdims=True))", "zero"),
    Wrong("softmax", Swap(" / temperature", ""), "scale", "temperature"),
    Wrong("softmax", Swap(", axis, keepdims=True", ""), "value", "batch"),
    Wrong("softmax", Swap("axis,", "-1,"), "value", "axis 0"),
    Wrong("softmax", Swap("g - average", "average - g"), "sign"),
    Right("softmax", JACOBIAN),
    Wrong("log_softmax", "return g * (1 - np.exp(y))", "diagonal-only"),
    Wrong("log_softmax", "return g - y * g.sum(axis, keepdims=True)", "value"),
    Wrong("log_softmax", "return g - np.exp(y)", "not-linear"),
    Wrong("log_softmax", Swap("axis,", "-1,"), "value", "axis 0"),
    Wrong("log_softmax", THROUGH_THE_LOG, "non-finite", "huge logits"),
    Right("log_softmax", "return g - np.e**y * np.expand_dims(g.sum(axis), axis)"),
    Wrong("mse_loss", OPPOSITE("2 * g * error"), "scale"),
    Wrong("mse_loss", OPPOSITE("g * error / error.size"), "scale"),
    Wrong("mse_loss", OPPOSITE("2 * error / error.size"), "upstream-ignored"),
    Wrong("mse_loss", OPPOSITE("2 * g * error / len(error)"), "scale", "matrix"),
    Wrong("mse_loss", Swap("-dpred", "dpred"), "sign"),
    Wrong("mse_loss", Swap(", -dpred", ""), "arity"),
    Right("mse_loss", Swap("-dpred", "-dpred if target.requires_grad else None")),
    Wrong("cross_entropy", SOFTMAX + MINUS_ONE + "return g * s", "scale"),
    Wrong("cross_entropy", SOFTMAX + MINUS_ONE + "return g * s / s.size", "scale"),
    Wrong("cross_entropy", SOFTMAX + MINUS_ONE + "return s / len(s)", "upstream-ignored"),
    Wrong("cross_entropy", SOFTMAX + "s[:, targets] -= 1\nreturn g * s / len(s)", "value"),
    Wrong(
        "cross_entropy",
        "exps[rows, targets] -= totals\nreturn g * exps / totals[:, None] / len(rows)",
        "mutates-input",
    ),
    Wrong(
        "cross_entropy",
        NAIVE_SOFTMAX + MINUS_ONE + "return g * s / len(s)",
        "non-finite",
        "huge logits",
    ),
    Wrong(
        "cross_entropy",
        SOFTMAX + "return g * (s - np.eye(targets.max() + 1)[targets]) / len(s)",
        "value",
        "absent classes",
    ),
    Right("cross_entropy", SOFTMAX + "return g * (s - np.eye(s.shape[1])[targets]) / len(s)"),
    Wrong("bce_with_logits", Swap("logistic(z)", "z"), "value"),
    Wrong("bce_with_logits", Swap("z.size", "len(z)"), "scale", "matrix"),
    Wrong("bce_with_logits", Swap("- t)", "- (t > 0.5))"), "value", "soft targets"),
    Wrong("bce_with_logits", Swap("-share * z", "np.zeros_like(t)"), "zero", "learned targets"),
    Wrong("bce_with_logits", THROUGH_P, "non-finite", "huge logits"),
    Right("bce_with_logits", Swap("logistic(z)", "1 / (1 + np.exp(-z))")),
    Wrong("huber_loss", OPPOSITE("g * np.minimum(error, delta) / error.size"), "value"),
    Wrong("huber_loss", OPPOSITE("np.clip(g * error, -delta, delta) / error.size"), "not-linear"),
    Wrong(
        "huber_loss",
        OPPOSITE("g * np.where(abs(error) <= delta, error, np.sign(error)) / error.size"),
        "value",
        "small delta",
    ),
    Right("huber_loss", OPPOSITE("g * error / np.maximum(1, abs(error) / delta) / error.size")),
    Wrong("kl_div", Swap("len(p)", "p.size"), "scale"),
    Wrong("kl_div", Swap("-share", "share"), "sign"),
    Wrong("kl_div", Swap(" + present", ""), "value", "learned p"),
    Wrong(
        "kl_div",
        Swap("log_ratio + present", "np.log(p.data) - log_q.data + 1"),
        "non-finite",
        "zero probability",
    ),
    Right("kl_div", Swap("log_ratio + present", "np.where(p.data > 0, 1 + log_ratio, 0)")),
    Wrong(
        "kl_div",
        "return -g * p.data / len(p), g * (log_ratio + 1) * (p.data > 1e-12) / len(p)",
        "value",
        "tiny probability",
    ),
    Wrong("softmax", Swap("/ temperature", "/ (temperature + 1e-8)"), "scale", "very cold"),
    Wrong("softmax", Swap("/ temperature", "/ max(temperature, 1e-3)"), "scale", "very cold"),
    Wrong("kl_div", Swap("len(p)", "(len(p) if p.ndim > 1 else 1)"), "scale", "one axis"),
]
