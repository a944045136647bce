from tests.support.answers import Right, Swap, Wrong

ERROR = "(s - one_hot(targets, s))"
ROWS = f"return g / len(targets) * ({{}})[:, None] * {ERROR}".format
P = "p = s[np.arange(len(s)), targets]\n"
GEOMETRIC = """
w = np.array([1 / sum(beta**k for k in range(n)) if n else 0 for n in counts])
return w * np.count_nonzero(w) / w.sum()
"""

ANSWERS = [
    Wrong("log_class_prior", "return np.log(counts / counts.sum())", "non-finite", "empty class"),
    Wrong("log_class_prior", "return np.log(counts / counts.sum() + eps)", "value", "eps"),
    Wrong("log_class_prior", Swap("np.log", "np.log2"), "scale"),
    Wrong("log_class_prior", Swap("eps, counts / counts.sum()", "eps, counts"), "value"),
    Right("log_class_prior", "return [np.log(n / len(targets) if n else eps) for n in counts]"),
    Wrong("effective_number_weights", Swap("inverse.mean()", "inverse.sum()"), "scale"),
    Wrong("effective_number_weights", Swap("1 / n if beta == 1 else ", ""), "non-finite", "beta 1"),
    Wrong(
        "effective_number_weights",
        GEOMETRIC.replace("np.count_nonzero(w)", "n_classes"),
        "scale",
        "empty class",
    ),
    Wrong("effective_number_weights", Swap("1 / (1 - beta**n)", "1 - beta**n"), "value"),
    Right("effective_number_weights", GEOMETRIC),
    Wrong("class_balanced_weights", Swap(" / weights.mean()", ""), "scale"),
    Wrong("class_balanced_weights", Swap("[targets]", ""), "shape"),
    Wrong("class_balanced_weights", Swap(", beta", ""), "value", "beta"),
    Right(
        "class_balanced_weights",
        "w = effective_number_weights(targets, n_classes, beta)\n"
        "return w[targets] * len(targets) / (w @ class_counts(targets, n_classes))",
    ),
    Wrong("ldam_margins", Swap(" / margins.max()", ""), "scale"),
    Wrong("ldam_margins", Swap("-0.25", "0.25"), "value"),
    Wrong("ldam_margins", Swap("np.inf", "1"), "value", "empty class"),
    Wrong("ldam_margins", Swap("max_margin", "0.5"), "scale", "max_margin"),
    Right(
        "ldam_margins",
        "return np.where(counts, max_margin * (counts[counts > 0].min() / counts) ** 0.25, 0)",
    ),
    Wrong("reweighted_ce", ROWS("w"), "scale"),
    Wrong("reweighted_ce", f"return g / len(w) * {ERROR}", "value"),
    Wrong("reweighted_ce", Swap("[:, None]", ""), None),
    Wrong("reweighted_ce", "s[np.arange(len(w)), targets] -= 1\n" + ROWS("w"), "mutates-input"),
    Right("reweighted_ce", f"return np.diag(g * w) @ {ERROR} / sum(w)"),
    Wrong("logit_adjusted_ce", Swap("g /", "g * tau /"), "scale", "tau"),
    Wrong("logit_adjusted_ce", Swap("len(targets)", "z.size"), "scale"),
    Wrong("logit_adjusted_ce", Swap("(s -", "(softmax_and_loss(z, targets)[0] -"), "value"),
    Wrong(
        "logit_adjusted_ce",
        "e = np.exp(z + tau * log_prior)\n"
        "return g / len(z) * (e / e.sum(1, keepdims=True) - one_hot(targets, z))",
        "non-finite",
        "large logits",
    ),
    Right("logit_adjusted_ce", "return (s - np.eye(z.shape[1])[targets]) * float(g) / len(z)"),
    Wrong("ldam_loss", Swap("g * scale", "g"), "scale"),
    Wrong("ldam_loss", Swap("scale", "30"), "scale", "scale"),
    Wrong("ldam_loss", Swap("onehot", "margins * onehot"), "value"),
    Wrong("ldam_loss", Swap("g * ", ""), "upstream-ignored"),
    Right("ldam_loss", "return np.where(onehot, s - 1, s) * (scale * g / len(z))"),
    Wrong("gce_loss", ROWS("q * np.exp(-q * losses)"), "scale"),
    Wrong("gce_loss", ROWS("-np.exp(-q * losses)"), "sign"),
    Wrong("gce_loss", P + ROWS("p ** (q - 1)"), "value"),
    Wrong("gce_loss", P + ROWS("p ** (q - 1) * p"), "non-finite", "large logits"),
    Right("gce_loss", P + ROWS("p**q")),
    Wrong("focal_loss", ROWS("miss**gamma"), "value"),
    Wrong(
        "focal_loss",
        P + ROWS("miss**gamma + gamma * miss ** (gamma - 1) * p * losses"),
        "non-finite",
        "certain",
    ),
    Wrong(
        "focal_loss",
        P + ROWS("miss**gamma - gamma * miss ** (gamma - 1) * p * np.log(p)"),
        "non-finite",
        "large logits",
    ),
    Wrong("focal_loss", P + ROWS("miss**2 + 2 * miss * p * losses"), "value", "gamma"),
    Right(
        "focal_loss",
        P + ROWS("np.where(p < 1, miss**gamma + gamma * miss ** (gamma - 1) * p * losses, 0)"),
    ),
    Right("focal_loss", P + ROWS("miss**gamma * (1 + gamma * p * losses / (miss + 1e-12))")),
    Wrong(
        "reweighted_ce",
        "return g * (s - one_hot(targets, s)) * w[:, None] / max(w.sum(), 1)",
        "scale",
        "small weights",
    ),
    Wrong(
        "focal_loss",
        "bend = np.where(miss > 1e-3, gamma * miss ** (gamma - 1) * (1 - miss) * losses, 0)\n"
        "return g * (s - one_hot(targets, s)) * (miss**gamma + bend)[:, None] / len(s)",
        "value",
        "certain",
    ),
    Wrong("effective_number_weights", Swap("beta == 1", "beta > 0.999"), "value", "beta near 1"),
    Wrong(
        "effective_number_weights", Swap("beta == 1", "np.isclose(beta, 1)"), "value", "beta near 1"
    ),
    Wrong("ldam_margins", Swap("max_margin *", "(max_margin or 0.5) *"), "value", "no margin"),
    Wrong("reweighted_ce", Swap("w.sum()", "(w.sum() + 1e-8)"), "scale", "tiny weights"),
    Wrong(
        "logit_adjusted_ce",
        Swap(
            "return g / len(targets) * (s - one_hot(targets, s))",
            "return np.squeeze(g / len(targets) * (s - one_hot(targets, s)))",
        ),
        "shape",
        "one sample",
    ),
    Wrong(
        "ldam_loss",
        Swap(
            "return g * scale / len(targets) * (s - onehot)",
            "return np.squeeze(g * scale / len(targets) * (s - onehot))",
        ),
        "shape",
        "one sample",
    ),
    Wrong(
        "gce_loss",
        Swap(
            "return g / len(targets) * slope[:, None] * (s - one_hot(targets, s))",
            "return np.squeeze(g / len(targets) * slope[:, None] * (s - one_hot(targets, s)))",
        ),
        "shape",
        "one sample",
    ),
    Wrong(
        "focal_loss",
        Swap(
            "return g / len(targets) * slope[:, None] * (s - one_hot(targets, s))",
            "return np.squeeze(g / len(targets) * slope[:, None] * (s - one_hot(targets, s)))",
        ),
        "shape",
        "one sample",
    ),
    Wrong(
        "reweighted_ce",
        Swap(
            "return g * (w / w.sum())[:, None] * (s - one_hot(targets, s))",
            "return np.squeeze(g * (w / w.sum())[:, None] * (s - one_hot(targets, s)))",
        ),
        "shape",
        "one sample",
    ),
    Wrong(
        "gce_loss",
        Swap("np.exp(-q * losses)", "np.maximum(np.exp(-losses), 1e-12) ** q"),
        "value",
        "small q",
    ),
]
