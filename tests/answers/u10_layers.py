from tests.support.answers import Right, Swap, Wrong

NORMAL = "return rng.normal(0, {}, shape)".format
FAN = "np.prod(shape[1:])"
UNIFORM = "fans = (shape[0] + shape[1]) * np.prod(shape[2:])\nreturn {}".format
DROP = "if not training or p == 0:\n    return x\nif p == 1:\n    return x * 0\n{}".format
MASK = "(rng.random(x.shape) >= p)"
OWN_RULE = DROP(
    f"mask = ({MASK} / (1 - p)).astype(x.dtype)\n"
    "return Tensor.from_op(x.data * mask, (x,), lambda g: {})"
).format
LOOP = "for layer in self.layers[:-1]:\n    h = {}\nreturn {}".format

ANSWERS = [
    Wrong("kaiming_normal", NORMAL(f"gain**2 / {FAN}"), "scale"),
    Wrong("kaiming_normal", NORMAL("gain / np.sqrt(shape[0])"), "scale"),
    Wrong("kaiming_normal", NORMAL(f"np.sqrt(gain / {FAN})"), "scale"),
    Wrong("kaiming_normal", NORMAL(f"np.sqrt(2 / {FAN})"), "scale", "gain"),
    Wrong("kaiming_normal", NORMAL("gain / np.sqrt(shape[1])"), "scale", "kernel"),
    Wrong("kaiming_normal", Swap("rng.standard_normal", "np.random.standard_normal"), "value"),
    Wrong("kaiming_normal", Swap("rng.", "np.random.default_rng(0)."), "value"),
    Wrong("kaiming_normal", Swap("standard_normal", "random"), "value"),
    Wrong(
        "kaiming_normal", Swap("standard_normal(shape)", "uniform(-1, 1, shape) * 3**0.5"), "value"
    ),
    Right("kaiming_normal", Swap("(shape)", "(shape[::-1], np.float32).T")),
    Right(
        "kaiming_normal",
        "u, v = rng.random((2, *shape))\n"
        f"return gain * np.sqrt(-2 * np.log1p(-u) / {FAN}) * np.cos(2 * np.pi * v)",
    ),
    Wrong("xavier_uniform", Swap("3 * variance", "variance"), "scale"),
    Wrong("xavier_uniform", Swap("(-bound,", "(0,"), "value"),
    Wrong("xavier_uniform", Swap("gain**2", "gain"), "scale", "gain"),
    Wrong("xavier_uniform", Swap(" * math.prod(kernel)", ""), "scale", "kernel"),
    Wrong("xavier_uniform", UNIFORM("rng.normal(0, gain * np.sqrt(2 / fans), shape)"), "value"),
    Right("xavier_uniform", UNIFORM("(1 - 2 * rng.random(shape)) * gain * np.sqrt(6 / fans)")),
    Wrong("Linear.forward", "return x @ self.weight.T", "zero"),
    Wrong("Linear.forward", Swap("self.weight.T", "self.weight.data.T"), "zero"),
    Wrong("Linear.forward", Swap("x @", "x.data @"), "zero"),
    Wrong("Linear.forward", "return x.data @ self.weight.data.T + self.bias.data", "zero"),
    Wrong("Linear.forward", "return x @ self.weight.T + self.bias", None, "no bias"),
    Wrong("Linear.forward", Swap("x @ self.weight.T", "(self.weight @ x.T).T"), None, "sequence"),
    Right("Linear.forward", Swap("x @ self.weight.T", "(x[..., None, :] * self.weight).sum(-1)")),
    Wrong("dropout", DROP(f"return x * {MASK}"), "scale"),
    Wrong("dropout", DROP(f"return x * {MASK} / p"), "scale"),
    Wrong("dropout", Swap(">= p", "< p"), "value"),
    Wrong("dropout", Swap("x.shape", "x.shape[-1]"), "value"),
    Wrong("dropout", Swap("rng.", "np.random."), "value"),
    Wrong("dropout", DROP(f"return Tensor(x.data * {MASK} / (1 - p))"), "zero"),
    Wrong("dropout", DROP(f"x.data *= {MASK} / (1 - p)\nreturn x"), "mutates-input"),
    Wrong("dropout", OWN_RULE("g * (mask > 0)"), "value"),
    Wrong("dropout", Swap("not training", "False"), "value", "evaluation"),
    Wrong("dropout", Swap("return x\n", "return x * (1 - p)\n"), "scale", "evaluation"),
    Wrong("dropout", Swap("p == 1", "False"), "non-finite", "rate 1"),
    Wrong("dropout", DROP(f"return x * ({MASK} / (1 - p))"), "value", "float32"),
    Right("dropout", OWN_RULE("g * mask")),
    Right("dropout", Swap("x * 0", "Tensor(np.zeros_like(x.data))")),
    Right("dropout", DROP("return x / (1 - p) * rng.binomial(1, 1 - p, x.shape)")),
    Wrong("Dropout.forward", Swap("self.training", "True"), "value", "evaluation"),
    Wrong("Dropout.forward", Swap("self.rng", "np.random.default_rng(0)"), "value"),
    Wrong("Dropout.forward", Swap("self.rng", "np.random.default_rng()"), "value"),
    Wrong("Dropout.forward", Swap("self.p", "1 - self.p"), "value"),
    Right("Dropout.forward", "return dropout(x, self.p * self.training, True, self.rng)"),
    Wrong("MLP.forward", LOOP("self.dropout(relu(layer(h)))", "relu(self.layers[-1](h))"), "value"),
    Wrong("MLP.forward", LOOP("self.dropout(layer(h))", "self.layers[-1](h)"), "value"),
    Wrong("MLP.forward", LOOP("relu(layer(h))", "self.layers[-1](h)"), "value", "dropout"),
    Wrong(
        "MLP.forward",
        LOOP("relu(layer(self.dropout(h)))", "self.layers[-1](h)"),
        "value",
        "dropout",
    ),
    Wrong("MLP.forward", LOOP("np.maximum(layer(h).data, 0)", "self.layers[-1](h)"), "zero"),
    Wrong("MLP.forward", "return self.layers[-1](relu(self.layers[0](h)))", None, "deep"),
    Right("MLP.forward", LOOP("relu(self.dropout(layer(h)))", "self.layers[-1](h)")),
    Right("MLP.forward", Swap("relu(layer(h))", "(z := layer(h)) * (z > 0)")),
    Wrong(
        "Linear.forward",
        Swap(
            "y = x @ self.weight.T",
            "y = x @ self.weight.T\ny = y.reshape([n for n in y.shape if n != 1])",
        ),
        "shape",
        "axes of length 1",
    ),
]
