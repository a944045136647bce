from tests.support.answers import Right, Swap, Wrong

ATTENTION, LAYER, MODEL = (f"GPTNeoX{part}.forward" for part in ("Attention", "Layer", ""))
ACCUMULATE = "accumulate_gradients"

SLICED = """
qkv = self.query_key_value(x).reshape(B, T, H, 3 * D).transpose(0, 2, 1, 3)
q, k, v = qkv[..., :D], qkv[..., D : 2 * D], qkv[..., 2 * D :]
turn = {"rotary_dim": self.config.rotary_dim, "base": self.config.rotary_emb_base}
scores = ops.rotary(q, **turn) @ ops.rotary(k, **turn).transpose(0, 1, 3, 2) / D**0.5
y = ops.softmax(ops.where(np.tri(T) > 0, scores, -1e9)) @ v
return self.dense(ops.concat([y[:, h] for h in range(H)], axis=2))
"""
SEQUENTIAL = """
x = x + self.attention(self.input_layernorm(x))
return x + self.mlp(self.post_attention_layernorm(x))
"""
BY_NAME = """
named = model.named_parameters()
return [
    {"params": [p for name, p in named if name.endswith("weight")], "weight_decay": weight_decay},
    {"params": [p for name, p in named if not name.endswith("weight")], "weight_decay": 0},
]
"""
ONE_EACH = (
    'return [{"params": [p], "weight_decay": weight_decay * (p.ndim > 1)} '
    "for p in model.parameters()]"
)
COSINE = """
if step <= 1430:
    return step / 1430e3
return 1e-4 + 9e-4 * np.cos(np.pi / 2 * {}) ** 2
""".format
ONE_GRAPH = """
model.zero_grad()
tokens = sum(targets.size for _, targets in batches)
loss = sum(next_token_loss(model, x, y) * (y.size / tokens) for x, y in batches)
loss.backward()
return loss.item()
"""
DIVIDED_LAST = """
model.zero_grad()
total = tokens = 0
for x, y in batches:
    loss = next_token_loss(model, x, y)
    loss.backward(y.size)
    total, tokens = total + y.size * loss.data, tokens + y.size
for p in model.parameters():
    if p.grad is not None:
        p.grad /= tokens
return total / tokens
"""
SHARE = "(np.size(targets) / tokens)"
SAMPLER = """
ids = list(ids)
for _ in range(max_new_tokens):
    with no_grad():
        z = model(np.array([ids[-(context or len(ids)) :]]))[0, -1].data.astype(float)
    if top_k and top_k < len(z):
        z[z < np.sort(z)[-top_k]] = -np.inf
    ids.append({} if temperature else z.argmax())
return ids
""".format
INVERSE = "np.searchsorted(c := np.exp((z - z.max()) / temperature).cumsum(), rng.random() * c[-1])"
DRAW = "rng.choice(candidates, p=weights / weights.sum())"

ANSWERS = [
    Wrong(
        ATTENTION,
        Swap("H, 3, D).transpose(3, 0, 2, 1, 4)", "3, H, D).transpose(2, 0, 3, 1, 4)"),
        "value",
        "two heads",
    ),
    Wrong(ATTENTION, Swap(", causal=True", ""), "value"),
    Wrong(
        ATTENTION,
        Swap("self.config.rotary_dim", "D * (self.config.rotary_dim > 0)"),
        "value",
        "partial rotary",
    ),
    Wrong(ATTENTION, Swap(", self.config.rotary_emb_base", ""), "value", "base"),
    Wrong(
        ATTENTION,
        Swap("k, v, causal", "k, ops.rotary(v, self.config.rotary_dim), causal"),
        "value",
        "rotary",
    ),
    Wrong(ATTENTION, Swap("ops.rotary(z,", "ops.rotary(z.data,"), "value"),
    Right(ATTENTION, SLICED),
    Wrong(LAYER, SEQUENTIAL, "value"),
    Wrong(LAYER, Swap("x + attended", "attended"), "value"),
    Wrong(LAYER, Swap("post_attention_layernorm", "input_layernorm"), "zero"),
    Right(LAYER, Swap("x + attended + ", "ops.stack([attended, x]).sum(axis=0) + ")),
    Wrong(MODEL, Swap("self.gpt_neox.final_layer_norm(x)", "x"), "zero"),
    Wrong(MODEL, Swap("x = layer(x)", "x = x + layer(x)"), "value"),
    Wrong(MODEL, Swap("final_layer_norm(x))", "final_layer_norm(x))[:, -1]"), "shape"),
    Wrong(
        MODEL,
        Swap("return self.embed_out(", "return (lambda h: ops.softmax(self.embed_out(h)))("),
        "value",
    ),
    Right(MODEL, Swap("embed_in(ids)", "embed_in.weight[ids]")),
    Wrong("decay_groups", BY_NAME, "value", "norm"),
    Wrong("decay_groups", Swap(', "weight_decay": 0.0', ""), "value"),
    Wrong("decay_groups", Swap(": weight_decay", ": 0.1"), "value", "weight_decay"),
    Wrong("decay_groups", Swap("p.ndim < 2", "p.ndim == 1"), "value", "other ranks"),
    Wrong("decay_groups", Swap("[p for", "[p.data for"), "value"),
    Right("decay_groups", ONE_EACH),
    Wrong("pythia_lr", "return cosine_lr(step, 1e-3, 143_000, 1430, 1e-4)", "value"),
    Wrong("pythia_lr", COSINE("(step - 1430) / 141_570"), "value", "beyond"),
    Wrong("pythia_lr", COSINE("min(1, (step - 1430) / 143_000)"), "value", "after the peak"),
    Wrong("pythia_lr", Swap(", min_lr=1e-4", ""), "value", "after the peak"),
    Right("pythia_lr", COSINE("min(1, (step - 1430) / 141_570)")),
    Wrong(ACCUMULATE, Swap(SHARE, "1"), "scale"),
    Wrong(ACCUMULATE, Swap(SHARE, "(1 / len(batches))"), "value", "unequal sizes"),
    Wrong(ACCUMULATE, Swap("np.size(", "len("), "value", "unequal lengths"),
    Wrong(ACCUMULATE, Swap("model.zero_grad()", "pass"), "value", "old gradient"),
    Wrong(ACCUMULATE, Swap("loss.backward()", "model.zero_grad(), loss.backward()"), "value"),
    Wrong(ACCUMULATE, ONE_GRAPH, "value", "memory"),
    Wrong(ACCUMULATE, DIVIDED_LAST.replace("p.grad is not None", "True"), None, "frozen"),
    Right(ACCUMULATE, DIVIDED_LAST),
    Wrong("generate", Swap("[0, -1]", "[0, 0]"), "value"),
    Wrong("generate", Swap("window[None]", "window"), "shape"),
    Wrong("generate", Swap("window = ids if", "ids = window = ids if"), "shape", "context"),
    Wrong("generate", Swap("with no_grad():", "if True:"), "value", "no graph"),
    Wrong("generate", Swap("/ temperature", "* temperature"), "value", "temperature"),
    Wrong("generate", Swap(DRAW, "rng.choice(candidates)"), "value", "sampling"),
    Wrong("generate", Swap("choice(candidates", "choice(len(candidates)"), "value", "sampling"),
    Wrong("generate", Swap(" - logits.max()", ""), None, "large logits"),
    Wrong("generate", Swap("rng.choice", "np.random.choice"), "value", "seed"),
    Wrong(
        "generate",
        SAMPLER("np.argmax(z / temperature + rng.normal(size=len(z)))"),
        "value",
        "sampling",
    ),
    Wrong("generate", SAMPLER(INVERSE).replace("-np.inf", "0"), "value", "top k"),
    Right("generate", SAMPLER("np.argmax(z / temperature + rng.gumbel(size=len(z)))")),
    Right("generate", SAMPLER(INVERSE)),
    Wrong(
        "decay_groups",
        Swap('"weight_decay": weight_decay', '"weight_decay": weight_decay or 0.1'),
        "value",
        "no decay",
    ),
    Wrong(
        "decay_groups",
        Swap("model.parameters()", "[p for p in model.parameters() if p.requires_grad]"),
        "value",
        "frozen",
    ),
]
