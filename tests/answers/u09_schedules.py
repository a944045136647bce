from tests.support.answers import Right, Swap, Wrong

NORM = """
held = [p for p in params if p.grad is not None]
norm = np.linalg.norm([np.linalg.norm(p.grad) for p in held])
for p in held:
    p.grad = p.grad * min(1, max_norm / norm)
return norm
"""
EACH = "for p in params:\n    if p.grad is not None:\n        {}".format
WAVE = "(1 + math.cos(math.pi * progress)) / 2"
BY_LOGARITHM = """
if t_mult == 1:
    return cosine_lr(step % period, base_lr, period, 0, min_lr)
n = int(math.log(step / period * (t_mult - 1) + 1, t_mult))
begun = period * (t_mult**n - 1) // (t_mult - 1)
return cosine_lr(step - begun, base_lr, period * t_mult**n, 0, min_lr)
"""
BY_COUNTING = """
age = 0
for _ in range(step):
    age += 1
    if age == period:
        age, period = 0, period * t_mult
return min_lr + (base_lr - min_lr) * np.cos(np.pi * age / period / 2) ** 2
"""

ANSWERS = [
    Wrong("clip_grad_norm", Swap("return norm", "return min(norm, max_norm)"), "value"),
    Wrong("clip_grad_norm", Swap("g *= max_norm", "g = g * max_norm"), "scale"),
    Wrong("clip_grad_norm", Swap("norm > max_norm", "norm > 0"), "scale", "within the limit"),
    Wrong("clip_grad_norm", NORM.replace("norm(p.grad)", "norm(p.grad, 2)"), "value", "matrix"),
    Wrong(
        "clip_grad_norm", NORM.replace("np.linalg.norm([", "sum(["), "value", "several parameters"
    ),
    Wrong("clip_grad_norm", Swap(" if p.grad is not None", ""), None, "missing gradient"),
    Right("clip_grad_norm", NORM),
    Wrong("clip_grad_value", EACH("p.grad = np.minimum(p.grad, clip_value)"), "value"),
    Wrong("clip_grad_value", EACH("np.clip(p.grad, -clip_value, clip_value)"), "value"),
    Wrong(
        "clip_grad_value", EACH("p.data = p.grad.clip(-clip_value, clip_value)"), "mutates-input"
    ),
    Right(
        "clip_grad_value", EACH("p.grad = np.sign(p.grad) * np.minimum(abs(p.grad), clip_value)")
    ),
    Wrong("warmup_lr", Swap("(step + 1)", "step"), "zero"),
    Wrong("warmup_lr", Swap("step < warmup", "step <= warmup"), "value", "after the warm-up"),
    Wrong("warmup_lr", "return base_lr * min(1, (step + 1) / warmup)", None, "no warm-up"),
    Right("warmup_lr", "return base_lr * np.minimum(1, (step + 1) / max(warmup, 1))"),
    Wrong("step_lr", Swap("//", "/"), "value"),
    Wrong("step_lr", Swap("(step //", "((step + 1) //"), "value"),
    Wrong("step_lr", Swap("gamma", "0.1"), "value", "gamma"),
    Right("step_lr", "return base_lr * math.prod([gamma] * math.floor(step / step_size))"),
    Wrong("exponential_lr", "return base_lr * math.exp(-gamma * step)", "value"),
    Wrong("exponential_lr", "return (base_lr * gamma) ** step", "value"),
    Wrong(
        "exponential_lr",
        "return gamma * exponential_lr(step - 1, base_lr, gamma) if step else base_lr",
        None,
        "late",
    ),
    Right("exponential_lr", "return base_lr * math.exp(step * math.log(gamma))"),
    Wrong(
        "polynomial_lr",
        Swap("max(1 - step / total, 0)", "1 - step / total"),
        "value",
        "past the end",
    ),
    Wrong("polynomial_lr", Swap("(base_lr - min_lr)", "base_lr"), "value", "floor"),
    Wrong(
        "polynomial_lr",
        "return max(min_lr, base_lr * max(1 - step / total, 0) ** power)",
        "value",
        "floor",
    ),
    Right(
        "polynomial_lr",
        "return np.interp(np.clip(1 - step / total, 0, 1) ** power, [0, 1], [min_lr, base_lr])",
    ),
    Wrong("cosine_lr", Swap(WAVE, "math.cos(math.pi * progress / 2)"), "value"),
    Wrong("cosine_lr", Swap("step >= total", "step == total"), "value", "past the end"),
    Wrong("cosine_lr", Swap("(total - warmup)", "total"), "value", "warm-up"),
    Wrong("cosine_lr", Swap("step >= total", "step > total"), None, "all warm-up"),
    Right("cosine_lr", Swap(WAVE, "np.cos(np.pi * progress / 2) ** 2")),
    Wrong("cosine_restart_lr", Swap("step % period", "step"), "zero", "restart"),
    Wrong("cosine_restart_lr", Swap("min_lr=min_lr", "min_lr"), "value", "floor"),
    Wrong("cosine_restart_lr", Swap("while", "if"), "value", "longer waves"),
    Wrong("cosine_restart_lr", BY_LOGARITHM, "value", "late restarts"),
    Right("cosine_restart_lr", BY_COUNTING),
    Wrong("update_averages", Swap("ema +=", "ema = ema +"), "value"),
    Wrong("update_averages", Swap("(1 - decay)", "decay"), "value"),
    Wrong(
        "update_averages",
        Swap("min((1 + step) / (10 + step), max_decay)", "(1 + step) / (10 + step)"),
        "value",
        "late",
    ),
    Wrong(
        "update_averages",
        Swap(
            "ema += (1 - decay) * (weights - ema)", "weights -= ema\nema += (1 - decay) * weights"
        ),
        "mutates-input",
    ),
    Right(
        "update_averages",
        Swap(
            "ema += (1 - decay) * (weights - ema)", "ema[...] = decay * ema + (1 - decay) * weights"
        ),
    ),
    Wrong(
        "clip_grad_value",
        "for p in params:\n"
        "    if p.grad is not None and p.grad.max() > clip_value:\n"
        "        p.grad = p.grad.clip(-clip_value, clip_value)",
        "value",
        "one side",
    ),
    Wrong(
        "cosine_lr",
        Swap("warmup_lr(step, base_lr, warmup)", "max(min_lr, warmup_lr(step, base_lr, warmup))"),
        "value",
        "below the floor",
    ),
    Wrong("clip_grad_norm", Swap("(norm + 1e-6)", "max(norm, 1)"), "scale", "short"),
    Wrong(
        "clip_grad_norm", Swap("norm > max_norm", "norm > max_norm + 1e-3"), "scale", "just over"
    ),
    Wrong(
        "clip_grad_value",
        Swap("p.grad is not None", "clip_value and p.grad is not None"),
        "value",
        "zero limit",
    ),
    Wrong(
        "step_lr",
        Swap(
            "base_lr * gamma ** (step // step_size)",
            "max(base_lr * gamma ** (step // step_size), 1e-8)",
        ),
        "value",
        "tiny rate",
    ),
    Wrong(
        "exponential_lr",
        Swap("base_lr * gamma**step", "max(base_lr * gamma**step, 1e-8)"),
        "value",
        "tiny rate",
    ),
    Wrong("update_averages", Swap("max_decay)", "max_decay or 0.9999)"), "value", "no memory"),
]
