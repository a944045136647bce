from tests.support.answers import Right, Swap, Wrong

STEP = "DiLoCo.outer_step"

IN_PLACE = """
for name in start:
    start[name] = start[name] - end[name]
return start
"""
BY_POSITION = "return {name: a - b for (name, a), b in zip(start.items(), end.values())}"
AVERAGE = """
return {{
    name: np.average([g[name] for g in gradients], axis=0, weights=weights){}
    for name, first in gradients[0].items()
}}
""".format
INTO_THE_FIRST = """
mean = dict(gradients[0])
for name in mean:
    mean[name] *= weights[0] / sum(weights)
    for weight, gradient in zip(weights[1:], gradients[1:]):
        mean[name] += weight / sum(weights) * gradient[name]
return mean
"""
RUNS = """
names, each = list(state), len(state) // n
return [names[i * each : (i + 1) * each] for i in range(n)]
"""
HAND_OUT = "worker.load_state_dict({name: self.shared[name].data for name in names}, strict=False)"
OWN_NESTEROV = """
if len(reports) < self.quorum:
    return []
first = dict(list(reports.items())[: self.quorum])
names = tuple(self.fragments[self.round % len(self.fragments)])
settings, speeds = self.optimizer.param_groups[0], vars(self).setdefault("speeds", {})
for name in names:
    own = [dict(worker.named_parameters())[name] for worker in self.workers]
    end = sum(n * own[i].data for i, n in first.items()) / sum(first.values())
    g = self.shared[name].data - end
    speeds[name] = settings["momentum"] * speeds.get(name, 0) + g
    self.shared[name].data -= settings["lr"] * (g + settings["momentum"] * speeds[name])
    for p in own:
        p.data = self.shared[name].data.copy()
self.round += 1
return names
"""

ANSWERS = [
    Wrong("outer_gradient", Swap("start[name] - end[name]", "end[name] - start[name]"), "sign"),
    Wrong("outer_gradient", IN_PLACE, "mutates-input"),
    Wrong("outer_gradient", BY_POSITION, "value", "order"),
    Wrong("outer_gradient", Swap("in start", "in end"), None, "fragment"),
    Right("outer_gradient", "return {k: -(end[k] - a) for k, a in sorted(start.items())}"),
    Wrong("weighted_mean", Swap(" / sum(weights)", ""), "scale"),
    Wrong("weighted_mean", Swap("sum(weights)", "len(weights)"), "scale", "shares"),
    Wrong("weighted_mean", Swap("weight / sum(weights)", "1 / len(weights)"), "value", "shares"),
    Wrong("weighted_mean", INTO_THE_FIRST, "mutates-input"),
    Wrong("weighted_mean", AVERAGE(""), "value", "float32"),
    Right("weighted_mean", AVERAGE(".astype(first.dtype)")),
    Wrong("split_fragments", RUNS, "value", "remainder"),
    Wrong(
        "split_fragments",
        "return [list(state)[i::n] for i in range(n)]",
        "value",
        "weights and biases",
    ),
    Wrong("split_fragments", Swap("[[] for _ in range(n)]", "[[]] * n"), "value"),
    Wrong(
        "split_fragments",
        Swap("state[other].size", "max(state[other].shape[:1], default=1)"),
        "value",
        "wide",
    ),
    Right(
        "split_fragments",
        "names = sorted(state, key=lambda name: state[name].size)\n"
        "return [tuple(names[i::n]) for i in range(n)]",
    ),
    Right("split_fragments", Swap("sorted(state, key=lambda name: -state[name].size)", "state")),
    Wrong(STEP, Swap("mean.get(name)", "mean.get(name, parameter.grad)"), "value", "fragments"),
    Wrong(STEP, Swap("mean.get(name)", "mean.get(name, 0 * parameter.data)"), "value", "fragments"),
    Wrong(STEP, Swap("mean.get(name)", "-mean[name]"), "sign"),
    Wrong(STEP, Swap("[reports[i] for i in counted]", "[1 for i in counted]"), "value", "tokens"),
    Wrong(STEP, Swap("list(reports)", "sorted(reports)"), "value", "late"),
    Wrong(
        STEP,
        Swap("in self.workers:", "in [self.workers[i] for i in counted]:"),
        "value",
        "straggler",
    ),
    Wrong(
        STEP,
        Swap("for name in names}, strict", "for name in self.shared}, strict"),
        "value",
        "fragments",
    ),
    Wrong(
        STEP,
        Swap(HAND_OUT, "for name in names: getattr(worker, name).data = self.shared[name].data"),
        "value",
    ),
    Wrong(
        STEP,
        Swap(
            HAND_OUT, "vars(worker).update({k: Parameter(self.shared[k].data + 0) for k in names})"
        ),
        "value",
    ),
    Right(STEP, OWN_NESTEROV),
    Wrong(
        "weighted_mean",
        "pairs, total = list(zip(weights, gradients)), max(sum(weights), 1)\n"
        "return {k: sum(w * d[k] for w, d in pairs) / total for k in gradients[0]}",
        "scale",
        "small shares",
    ),
    Wrong(
        "weighted_mean", Swap("/ sum(weights)", "/ (sum(weights) + 1e-8)"), "scale", "tiny shares"
    ),
    Wrong(
        "outer_gradient",
        Swap("for name in start}", "for name in start if not np.allclose(start[name], end[name])}"),
        "shape",
        "no change",
    ),
    Wrong(
        "DiLoCo.outer_step",
        Swap("len(reports) < self.quorum", "sum(n > 0 for n in reports.values()) < self.quorum"),
        "zero",
        "idle worker",
    ),
    Wrong(
        "DiLoCo.outer_step",
        Swap(
            "self.optimizer.step()",
            "if any(g.any() for g in mean.values()):\n    self.optimizer.step()",
        ),
        "scale",
        "standstill",
    ),
]
