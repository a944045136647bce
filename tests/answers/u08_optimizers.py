from tests.support.answers import Right, Swap, Wrong

SGD = """
if group["weight_decay"]:
    g = g + group["weight_decay"] * p.data
if group["momentum"]:
    if "buffer" in state:
        state["buffer"] *= group["momentum"]
        state["buffer"] += (1 - group["dampening"]) * g
    else:
        state["buffer"] = g.copy()
    g = g + group["momentum"] * state["buffer"] if group["nesterov"] else state["buffer"]
p.data = p.data - group["lr"] * g
"""
RATE_IN_VELOCITY = """
g = group["lr"] * (g + group["weight_decay"] * p.data)
mu = group["momentum"]
v = state["v"] = mu * state["v"] + (1 - group["dampening"]) * g if state and mu else g
p.data -= g + mu * v if group["nesterov"] else v
"""
ADAM = """
b1, b2 = group["betas"]
g = g + group["weight_decay"] * p.data
t = state["t"] = state.get("t", 0) + 1
m = state["m"] = b1 * state.get("m", np.zeros(p.shape)) + (1 - b1) * g
v = state["v"] = b2 * state.get("v", np.zeros(p.shape)) + (1 - b2) * g * g
p.data -= group["lr"] * (m / (1 - b1**t)) / (np.sqrt(v / (1 - b2**t)) + group["eps"])
"""
L2 = 'g = g + group["weight_decay"] * p.data\n'
SHRINK = 'p.data *= 1 - group["lr"] * group["weight_decay"]\n'
ADAMW = ADAM.replace(L2, SHRINK)
ON_SELF = ADAM.replace('state["', 'vars(self)["').replace("state.get", "vars(self).get")
WHOLE_HISTORY = """
history = vars(self).setdefault("history", {}).setdefault(id(p), [])
history.append(g + group["weight_decay"] * p.data)
ages = np.arange(len(history))[::-1]
m = np.average(history, axis=0, weights=group["betas"][0] ** ages)
v = np.average(np.square(history), axis=0, weights=group["betas"][1] ** ages)
p.data -= group["lr"] * m / (v**0.5 + group["eps"])
"""
ONE_SCRATCH_ARRAY = """
if not state:
    state.update(t=0, m=np.zeros_like(p.data), v=np.zeros_like(p.data))
state["t"] += 1
t, m, v = state["t"], state["m"], state["v"]
lr, (beta1, beta2) = group["lr"], group["betas"]
# In place, through one scratch array: on a large model, memory traffic is the cost.
work = np.empty_like(m)
m *= beta1
m += np.multiply(g, 1 - beta1, out=work)
v *= beta2
v += np.multiply(np.square(g, out=work), 1 - beta2, out=work)
# The bias corrections are numbers, so they are folded into eps and the rate.
root = (1 - beta2**t) ** 0.5
np.sqrt(v, out=work)
work += group["eps"] * root
np.divide(m, work, out=work)
work *= lr * root / (1 - beta1**t)
p.data *= 1 - lr * group["weight_decay"]
p.data -= work
"""
LION = """
b1, b2 = group["betas"]
m = state.setdefault("m", np.zeros_like(g))
blend = m + (1 - b1) * (g - m)
p.data -= group["lr"] * (1.0 * (blend > 0) - (blend < 0) + group["weight_decay"] * p.data)
m += (1 - b2) * (g - m)
"""

ANSWERS = [
    Wrong("SGD.step", Swap("p.data -=", "p.data +="), "sign"),
    Wrong("SGD.step", Swap('group["lr"] * g', "g"), "scale"),
    Wrong("SGD.step", 'moved = p.data - group["lr"] * g', "zero"),
    Wrong("SGD.step", Swap("g = g + group", "g += group"), "mutates-input", "weight decay"),
    Wrong("SGD.step", SGD.replace("g.copy()", "g"), "mutates-input", "reused gradient array"),
    Wrong(
        "SGD.step", SGD.replace("g.copy()", '(1 - group["dampening"]) * g'), "scale", "dampening"
    ),
    Wrong("SGD.step", Swap("g + momentum * velocity if", "velocity if"), "scale", "nesterov"),
    Wrong("SGD.step", RATE_IN_VELOCITY, "value", "changing rate"),
    Wrong("SGD.step", Swap('group["lr"]', 'self.param_groups[0]["lr"]'), "scale", "groups"),
    Wrong(
        "SGD.step",
        SGD.replace("g.copy()", "g").replace(
            'state["buffer"] *=', 'state["buffer"] = state["buffer"] *'
        ),
        "value",
        "reused gradient array",
    ),
    Wrong("SGD.step", SGD + "return", "zero", "two parameters"),
    Right("SGD.step", SGD),
    Wrong("Adagrad.step", Swap('state["squares"] + g**2', "g**2"), "value"),
    Wrong("Adagrad.step", Swap("g**2", "np.sum(g**2)"), "value"),
    Wrong(
        "Adagrad.step", Swap(']) + group["eps"])', '] + group["eps"]))'), "value", "small gradients"
    ),
    Wrong("Adagrad.step", Swap("moves=0", "moves=1"), "scale", "lr decay"),
    Right("Adagrad.step", Swap('np.sqrt(state["squares"])', 'state["squares"] ** 0.5')),
    Wrong("RMSprop.step", Swap("(1 - alpha) * g**2", "g**2"), "scale"),
    Wrong(
        "RMSprop.step",
        Swap('spread) + group["eps"])', 'spread + group["eps"]))'),
        "value",
        "small gradients",
    ),
    Wrong(
        "RMSprop.step",
        Swap("spread = spread -", 'spread = state["square"] = spread -'),
        "value",
        "centered",
    ),
    Right("RMSprop.step", Swap("np.sqrt(spread)", "np.sqrt(np.maximum(spread, 0))")),
    Wrong("Adam.step", Swap("m / (1 - beta1**t), v / (1 - beta2**t)", "m, v"), "scale"),
    Wrong("Adam.step", Swap("**t", ""), "value"),
    Wrong("Adam.step", Swap("t=0", "t=-1"), "non-finite"),
    Wrong("Adam.step", Swap("m_hat, v_hat =", 'm_hat, v_hat = state["m"], state["v"] ='), "value"),
    Wrong(
        "Adam.step",
        Swap('v_hat) + group["eps"])', 'v_hat + group["eps"]))'),
        "value",
        "small gradients",
    ),
    Wrong(
        "Adam.step",
        Swap('group["eps"]', 'group["eps"] / (1 - beta2**t) ** 0.5'),
        "value",
        "small gradients",
    ),
    Wrong("Adam.step", ADAMW, "value", "weight decay"),
    Wrong("Adam.step", ON_SELF, "value", "two parameters"),
    Wrong(
        "Adam.step",
        Swap(
            't = state["t"] = state["t"] + 1',
            'state["t"] += 1\nt = max(other["t"] for other in self.state.values())',
        ),
        "value",
        "missing gradient",
    ),
    Wrong("Adam.step", ADAM.replace("p.data -=", "p.data = p.data -"), "value", "float32"),
    Wrong("Adam.step", Swap('group["betas"]', 'self.defaults["betas"]'), "value", "groups"),
    Right("Adam.step", ADAM),
    Right("Adam.step", WHOLE_HISTORY),
    Wrong("AdamW.step", ADAM, "value", "weight decay"),
    Wrong("AdamW.step", ADAMW.replace('1 - group["lr"] * ', "1 - "), "value", "weight decay"),
    Wrong("AdamW.step", ADAM.replace(L2, "") + SHRINK, "value", "weight decay"),
    Right("AdamW.step", ADAMW),
    Right("AdamW.step", ONE_SCRATCH_ARRAY),
    Wrong("Adamax.step", Swap("np.abs(g)", "g"), "non-finite"),
    Wrong("Adamax.step", Swap(" / (1 - beta1**t)", ""), "scale"),
    Wrong("Adamax.step", Swap(' + group["eps"]', ""), "value", "small gradients"),
    Right("Adamax.step", Swap("np.maximum", "np.fmax")),
    Wrong("NAdam.step", Swap("(t, t + 1)", "(t - 1, t)"), "scale"),
    Wrong("NAdam.step", Swap('state["product"] * mu', "mu**t"), "value"),
    Wrong("NAdam.step", Swap("product * mu_next", "product"), "scale"),
    Right("NAdam.step", Swap("0.96 ** (k * group", "(0.96**k) ** (group")),
    Wrong("RAdam.step", Swap("rho > 5", "rho > 4"), "value"),
    Wrong("RAdam.step", Swap("* rho)) ** 0.5", "* rho))"), "value"),
    Wrong(
        "RAdam.step",
        Swap('group["eps"]', 'group["eps"] * (1 - beta2**t) ** 0.5'),
        "value",
        "small gradients",
    ),
    Right("RAdam.step", Swap("2 / (1 - beta2) - 1", "(1 + beta2) / (1 - beta2)")),
    Wrong(
        "Lion.step",
        Swap("np.sign(beta1 * m + (1 - beta1) * g)", "np.sign(g)"),
        "value",
        "zero gradient",
    ),
    Wrong("Lion.step", Swap("(beta1, beta2)", "(beta2, beta1)"), "value"),
    Wrong("Lion.step", LION.replace("blend > 0", "blend >= 0"), "value", "zero gradient"),
    Right("Lion.step", LION),
    Wrong("AdaBelief.step", Swap("(g - m) ** 2", "g**2"), "scale"),
    Wrong("AdaBelief.step", Swap("** 2 + eps", "** 2"), "value", "small gradients"),
    Wrong("AdaBelief.step", Swap("(g - m)", "(g - m / (1 - beta1**t))"), "value"),
    Right("AdaBelief.step", Swap("(g - m) ** 2", "np.square(m - g)")),
    Wrong(
        "SGD.step",
        Swap(
            'momentum = group["momentum"]',
            'if group["lr"] == 0:\n    continue\nmomentum = group["momentum"]',
        ),
        "value",
        "zero rate",
    ),
    Wrong(
        "Adam.step",
        Swap("if not state:", 'if group["lr"] == 0:\n    continue\nif not state:'),
        "value",
        "zero rate",
    ),
    Wrong(
        "Adam.step",
        Swap("if not state:", "if np.allclose(g, 0) and g.any():\n    continue\nif not state:"),
        "zero",
        "tiny gradients",
    ),
    Wrong(
        "Lion.step",
        Swap('m = state.get("m", 0)', 'if group["lr"] == 0:\n    continue\nm = state.get("m", 0)'),
        "value",
        "zero rate",
    ),
    Wrong("Adam.step", Swap('group["eps"]', '(group["eps"] or 1e-8)'), "value", "tiny gradients"),
    Wrong(
        "Adagrad.step", Swap('group["eps"]', '(group["eps"] or 1e-8)'), "value", "tiny gradients"
    ),
    Wrong(
        "RMSprop.step", Swap('group["eps"]', '(group["eps"] or 1e-8)'), "value", "tiny gradients"
    ),
    Wrong(
        "RMSprop.step", Swap('group["alpha"]', 'group["alpha"] or 0.99'), "scale", "tiny gradients"
    ),
]
