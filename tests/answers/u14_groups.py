from tests.support.answers import Right, Swap, Wrong

ROWS = "return g * ({})[:, None] * (s - one_hot(targets, s))".format
BY_GROUP = "acc = {k: np.mean((predictions == targets)[groups == k]) for k in set(groups)}\n"
SLICES = "for i in range(0, len(X), batch_size):\n    yield tuple({} for a in (X, y, g))".format
LOOP = """
for k in range(self.n_groups):
    if sizes[k] > 0:
        old = self.averages[k]
        self.averages[k] = L[k] if np.isnan(old) else old + (1 - self.decay) * (L[k] - old)
"""

ANSWERS = [
    Wrong("group_ids", "return y + g", "value"),
    Wrong("group_ids", "return 2 * y + g", "value", "three attributes"),
    Wrong("group_ids", "return y * (g.max() + 1) + g", "value", "absent attribute"),
    Right("group_ids", "return np.ravel_multi_index((y, g), (y.max() + 1, n_attributes))"),
    Wrong("worst_group_acc", Swap("min(", "max("), "value"),
    Wrong("worst_group_acc", Swap("by_group.values()", "by_group"), "zero"),
    Wrong("worst_group_acc", Swap("right.mean()", "accuracies.mean()"), "value", "unequal groups"),
    Wrong("worst_group_acc", Swap("by_group.values()", "accuracies"), "zero", "absent group"),
    Wrong("worst_group_acc", Swap("nonzero(sizes)", "nonzero(accuracies)"), "value", "all wrong"),
    Right(
        "worst_group_acc",
        BY_GROUP + "return [min(acc.values()), np.mean(predictions == targets), acc]",
    ),
    Wrong("iterate", SLICES("a[i : i + batch_size]"), "value"),
    Wrong("iterate", SLICES("rng.permutation(a[i : i + batch_size])"), "value"),
    Wrong("iterate", Swap("rng.permutation(len(X))", "rng.choice(len(X), len(X))"), "value"),
    Wrong("iterate", Swap("rng.permutation", "np.random.permutation"), "value"),
    Wrong("iterate", Swap("0, len(X),", "0, len(X) - batch_size + 1,"), "shape", "short batch"),
    Wrong("iterate", Swap("0, len(X),", "0, len(X) + 1,"), "shape"),
    Right(
        "iterate",
        "cuts = range(batch_size, len(X), batch_size)\n"
        "return [[X[i], y[i], g[i]] for i in np.split(np.argsort(rng.random(len(X))), cuts)]",
    ),
    Wrong("stratified_group_split", "return rng.random(len(groups)) < frac", "value"),
    Wrong("stratified_group_split", Swap("rng.permutation", "np.sort"), "value"),
    Wrong("stratified_group_split", Swap("return mask", "return np.flatnonzero(mask)"), "shape"),
    Wrong(
        "stratified_group_split",
        Swap("round(frac * len(members))", "max(1, round(frac * len(members)))"),
        "value",
        "nothing",
    ),
    Right("stratified_group_split", Swap("round(", "int(")),
    Right(
        "stratified_group_split",
        "taken = set()\nfor k in set(groups):\n    rows = np.where(groups == k)[0]\n"
        "    taken.update(rng.choice(rows, int(np.ceil(frac * len(rows))), replace=False))\n"
        "return [i in taken for i in range(len(groups))]",
    ),
    Wrong("balanced_group_weights", Swap("present.sum()", "n_groups"), "scale", "absent group"),
    Wrong("balanced_group_weights", Swap(", minlength=n_groups", ""), "shape", "absent group"),
    Wrong("balanced_group_weights", "w = 1 / np.bincount(groups)\nreturn w / w.sum()", "value"),
    Right("balanced_group_weights", "return np.isin(range(n_groups), groups) / len(set(groups))"),
    Wrong("group_weighted_ce", ROWS("weights[groups] / len(groups)"), "value"),
    Wrong("group_weighted_ce", ROWS("(weights / sizes)[groups] / len(groups)"), "scale"),
    Wrong("group_weighted_ce", ROWS("(weights / sizes)[groups] / weights.sum()"), "scale"),
    Right("group_weighted_ce", ROWS("(weights / sizes)[groups]")),
    Wrong("group_dro_loss", ROWS("(groups == L.argmax()) / len(groups)"), "scale"),
    Wrong("group_dro_loss", ROWS("(L == L.max())[groups] / sizes[groups]"), "value", "tie"),
    Wrong("group_dro_loss", ROWS("(groups == L.argmin()) / sizes[groups]"), "value"),
    Right("group_dro_loss", ROWS("(groups == L.argmax()) / sizes[groups]")),
    Right("group_dro_loss", "top = (L == L.max())[groups]\n" + ROWS("top / top.sum()")),
    Wrong("GroupDROState.update", Swap("+ self.eta", "- self.eta"), "value"),
    Wrong("GroupDROState.update", Swap("self.log_q + ", ""), "value"),
    Wrong("GroupDROState.update", Swap("np.exp(self.log_q)", "self.log_q"), "value"),
    Wrong(
        "GroupDROState.update",
        "q = np.exp(self.log_q + self.eta * L)\nq /= q.sum()\nself.log_q = np.log(q)\nreturn q",
        "non-finite",
        "huge losses",
    ),
    Wrong(
        "GroupDROState.update",
        "u = self.log_q + self.eta * L\nq = np.exp(u - u.max())\nq /= q.sum()\n"
        "self.log_q = np.log(q)\nreturn q",
        "value",
        "huge losses",
    ),
    Right(
        "GroupDROState.update",
        "self.log_q += self.eta * L\nq = np.exp(self.log_q - self.log_q.max())\nreturn q / sum(q)",
    ),
    Wrong("EMAGroupLoss.update", Swap("), L,", "), 0,"), "scale"),
    Wrong("EMAGroupLoss.update", LOOP.replace("(1 - self.decay)", "self.decay"), "value"),
    Wrong("EMAGroupLoss.update", LOOP.replace("np.isnan(old)", "old == np.nan"), "non-finite"),
    Wrong("EMAGroupLoss.update", LOOP.replace("> 0", ">= 0"), "value", "absent group"),
    Wrong("EMAGroupLoss.update", LOOP.replace("sizes[k]", "L[k]"), "non-finite", "zero loss"),
    Right("EMAGroupLoss.update", LOOP),
    Wrong("EMAGroupLoss.worst_group", "return self.averages.argmax()", "value", "unseen group"),
    Wrong("EMAGroupLoss.worst_group", "return np.nanargmin(self.averages)", "value"),
    Wrong("EMAGroupLoss.worst_group", "return np.nanmax(self.averages)", "value"),
    Wrong(
        "EMAGroupLoss.worst_group",
        "return np.nan_to_num(self.averages).argmax()",
        "value",
        "zero loss",
    ),
    Right(
        "EMAGroupLoss.worst_group",
        "return max((a, k) for k, a in enumerate(self.averages) if a == a)[1]",
    ),
    Wrong("spectral_decoupling", "return g * lam * z", "scale"),
    Wrong("spectral_decoupling", "return g * lam * z / z.size", "scale"),
    Wrong("spectral_decoupling", "return g * lam * z.mean(axis=0)", "shape"),
    Right("spectral_decoupling", "return (lam / 2) * (z + z) * g / z.shape[0]"),
    Wrong("vrex_penalty", Swap("len(r)", "(len(r) - 1)"), "scale"),
    Wrong("vrex_penalty", Swap(" * 2", ""), "scale"),
    Wrong("vrex_penalty", Swap(" - r.mean()", ""), "value"),
    Right("vrex_penalty", "J = np.eye(len(r)) - 1 / len(r)\nreturn 2 * g * J @ J @ r / len(r)"),
    Wrong("irm_penalty", "return g * 2 * D / len(z) * error", "value"),
    Wrong("irm_penalty", "return g * 2 * D / len(z) * (error + s * (1 - s) * z)", "value"),
    Wrong("irm_penalty", Swap("2 * D", "D"), "scale"),
    Right(
        "irm_penalty",
        "rows = [(np.diag(p) - np.outer(p, p)) @ row for p, row in zip(s, z)]\n"
        "return (np.array(rows) + error) * 2 * D * g / len(z)",
    ),
    Wrong(
        "group_weighted_ce",
        Swap(
            "return g * share[:, None] * (s - one_hot(targets, s))",
            "return np.squeeze(g * share[:, None] * (s - one_hot(targets, s)))",
        ),
        "shape",
        "one sample",
    ),
    Wrong(
        "group_dro_loss",
        Swap(
            "return g * share[:, None] * (s - one_hot(targets, s))",
            "return np.squeeze(g * share[:, None] * (s - one_hot(targets, s)))",
        ),
        "shape",
        "one sample",
    ),
    Wrong(
        "irm_penalty",
        Swap(
            "return g * 2 * D / len(z) * (error + through_s)",
            "return np.squeeze(g * 2 * D / len(z) * (error + through_s))",
        ),
        "shape",
        "one sample",
    ),
    Wrong(
        "worst_group_acc",
        Swap("np.flatnonzero(sizes)", "np.flatnonzero(sizes > 1)"),
        "value",
        "lone sample",
    ),
    Wrong(
        "worst_group_acc",
        Swap("min(by_group.values())", "min(a for a in by_group.values() if a < 1)"),
        None,
        "all right",
    ),
    Wrong("group_dro_loss", Swap("L.max() == L", "np.isclose(L, L.max())"), "value", "near tie"),
    Wrong("GroupDROState.update", Swap("self.eta", "(self.eta or 0.01)"), "value", "eta 0"),
    Wrong("EMAGroupLoss.update", Swap("self.decay", "(self.decay or 0.9)"), "value", "decay 0"),
    Wrong(
        "EMAGroupLoss.worst_group",
        Swap(
            "np.nanargmax(self.averages)",
            "np.argmax(np.isclose(self.averages, np.nanmax(self.averages)))",
        ),
        "value",
        "near tie",
    ),
    Wrong("spectral_decoupling", Swap("* lam", "* (lam or 0.1)"), "value", "lam 0"),
]
