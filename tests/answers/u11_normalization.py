from tests.support.answers import Right, Swap, Wrong

STAGED = """
u, c, n = g * gamma.data, xhat * sigma, len(g)
dc = u / sigma
if training:
    dsigma = -(u * c).sum(axis=0) / sigma**2
    dc = dc + dsigma / (2 * sigma) * 2 * c / n
    dc = dc - dc.sum(axis=0) / n
return dc, np.einsum("nc,nc->c", g, xhat), g.sum(axis=0)
"""
JACOBIAN = """
d = x.shape[-1]
outer = xhat[..., :, None] * xhat[..., None, :]
jacobian = (np.eye(d) - 1 / d - outer / d) / sigma[..., None]
dx = np.einsum("...i,...ij->...j", g * gamma.data, jacobian)
return dx, (g * xhat).reshape(-1, d).sum(0), g.reshape(-1, d).sum(0)
"""
BY_HAND = """
c = x - x.mean(axis=-1, keepdims=True){}
return c / ((c * c).mean(axis=-1, keepdims=True) + self.eps) ** 0.5 * self.weight + self.bias
""".format
FROZEN = """
if self.training:
    batchnorm(x, self.weight, self.bias, self.running_mean, self.running_var, True, self.momentum)
    self.num_batches_tracked += 1
    return batchnorm(x, self.weight, self.bias, x.data.mean(0), x.data.var(0), False, eps=self.eps)
"""
BRANCH = "block.fc2(gelu(block.fc1(block.norm(h))))"

ANSWERS = [
    Wrong("rms_norm", Swap("(dxhat - xhat * stretch)", "dxhat"), "value"),
    Wrong("rms_norm", Swap("dxhat = g * gamma.data", "dxhat = g"), "value"),
    Wrong("rms_norm", Swap(".mean(", ".sum("), "value"),
    Wrong("rms_norm", Swap("unbroadcast(g * xhat, gamma.shape)", "g * xhat"), "shape"),
    Wrong(
        "rms_norm",
        Swap("unbroadcast(g * xhat, gamma.shape)", "(g * xhat).sum(0)"),
        "shape",
        "sequence",
    ),
    Right(
        "rms_norm", Swap("xhat * stretch", "x.data * (dxhat * x.data).mean(-1)[..., None] / rms**2")
    ),
    Wrong("batchnorm", Swap("if training", "if False"), "value"),
    Wrong("batchnorm", Swap("len(g)", "(len(g) - 1)"), "value"),
    Wrong("batchnorm", Swap("g = g - ", "g -= "), "mutates-input"),
    Wrong("batchnorm", Swap("), dgamma, dbeta", "), dbeta, dgamma"), "value"),
    Wrong("batchnorm", Swap("if training", "if True"), "value", "evaluation"),
    Wrong(
        "batchnorm", Swap("if training", "if running_mean is None"), "value", "running statistics"
    ),
    Wrong("batchnorm", Swap("/ sigma", "/ np.sqrt(x.data.var(0) + eps)"), "value", "evaluation"),
    Right("batchnorm", STAGED),
    Wrong("layernorm", Swap("dxhat.mean(", "gamma.data * g.mean("), "value"),
    Wrong("layernorm", Swap("(dxhat - shift - xhat * stretch)", "(dxhat - shift)"), "value"),
    Wrong("layernorm", Swap("axis=-1", "axis=1"), "value", "sequence"),
    Wrong(
        "layernorm", Swap("/ sigma", "/ np.sqrt(x.data.var(-1)[..., None] + 1e-5)"), "value", "eps"
    ),
    Wrong("layernorm", Swap("unbroadcast(g, beta.shape)", "g.mean(axis=0)"), "scale"),
    Right("layernorm", JACOBIAN),
    Wrong("batchnorm2d", Swap("g.size // gamma.size", "len(g)"), "value"),
    Wrong("batchnorm2d", Swap("per_channel(gamma.data)", "gamma.data"), None),
    Wrong("batchnorm2d", Swap("), dgamma,", "), per_channel(dgamma),"), "shape"),
    Wrong("batchnorm2d", Swap("if training", "if True"), "value", "evaluation"),
    Right("batchnorm2d", Swap("per_channel(dbeta / count)", "g.mean((0, 2, 3), keepdims=True)")),
    Wrong("groupnorm2d", Swap("(g * per_channel(gamma.data))", "g"), "value"),
    Wrong("groupnorm2d", Swap("dx.reshape(x.shape)", "dx"), "shape"),
    Wrong("groupnorm2d", Swap("axis=-1", "axis=1"), "value"),
    Right(
        "groupnorm2d",
        Swap("drows.mean(axis=-1, keepdims=True)", "drows.sum(2)[..., None] / grouped[2]"),
    ),
    Wrong("LayerNorm.forward", Swap(", self.eps", ""), "value", "eps"),
    Wrong("LayerNorm.forward", Swap("self.weight, self.bias", "self.bias, self.weight"), "value"),
    Wrong("LayerNorm.forward", Swap("self.weight", "self.weight.data"), "zero"),
    Wrong("LayerNorm.forward", BY_HAND(".data"), "value"),
    Right("LayerNorm.forward", BY_HAND("")),
    Wrong("RMSNorm.forward", Swap(", eps", ""), "value", "eps"),
    Wrong("RMSNorm.forward", Swap(", eps", ", self.eps"), None, "default eps"),
    Wrong("RMSNorm.forward", Swap("(x,", "(x.data,"), "zero"),
    Right(
        "RMSNorm.forward",
        "return x * ((x * x).mean(-1, keepdims=True) + eps) ** -0.5 * self.weight",
    ),
    Wrong("GroupNorm.forward", Swap(", self.eps", ""), "value", "eps"),
    Wrong("GroupNorm.forward", Swap("self.num_groups", "len(self.weight)"), "value"),
    Wrong("GroupNorm.forward", Swap("self.bias", "self.bias.data"), "zero"),
    Right(
        "GroupNorm.forward",
        Swap("self.num_groups, self.eps", "eps=self.eps, num_groups=self.num_groups"),
    ),
    Wrong("BatchNorm1d.forward", Swap("*running", "None, None"), "value"),
    Wrong("BatchNorm1d.forward", Swap("+= 1", "+= 0"), "zero"),
    Wrong("BatchNorm1d.forward", Swap("+= 1", "= 1"), "value", "several calls"),
    Wrong("BatchNorm1d.forward", Swap("self.training,", "True,"), "value", "evaluation"),
    Wrong("BatchNorm1d.forward", FROZEN, "value"),
    Right("BatchNorm1d.forward", Swap("+= 1", "= int(self.num_batches_tracked) + 1")),
    Wrong(
        "BatchNorm2d.forward", Swap("self.momentum, self.eps", "self.eps, self.momentum"), "value"
    ),
    Wrong(
        "BatchNorm2d.forward", Swap("self.momentum, self.eps", "eps=self.eps"), "value", "momentum"
    ),
    Wrong("BatchNorm2d.forward", Swap("if self.training", "if True"), "value", "evaluation"),
    Right("BatchNorm2d.forward", Swap("+= 1", "= self.num_batches_tracked + 1")),
    Wrong("ResMLP.forward", Swap("h + ", ""), "value"),
    Wrong("ResMLP.forward", Swap("h + ", "block.norm(h) + "), "value"),
    Wrong("ResMLP.forward", Swap("h + ", "h.data + "), "value"),
    Wrong("ResMLP.forward", Swap("block.norm(h)", "h"), "zero"),
    Wrong("ResMLP.forward", Swap("h + ", "self.proj_in(x) + "), "value", "deep"),
    Right("ResMLP.forward", Swap(f"h = h + {BRANCH}", f"h += {BRANCH}")),
    Wrong(
        "BatchNorm1d.forward", Swap("self.momentum", "self.momentum or 0.1"), "value", "no momentum"
    ),
    Wrong(
        "BatchNorm2d.forward", Swap("self.momentum", "self.momentum or 0.1"), "value", "no momentum"
    ),
    Wrong("rms_norm", Swap("/ rms", "/ (rms + 1e-8)"), "value", "tiny input"),
    Wrong("layernorm", Swap("/ sigma", "/ (sigma + 1e-8)"), "value", "tiny input"),
    Wrong("batchnorm", Swap("/ sigma", "/ (sigma + 1e-8)"), "value", "tiny input"),
    Wrong("batchnorm2d", Swap("/ sigma", "/ (sigma + 1e-8)"), "value", "tiny input"),
    Wrong("groupnorm2d", Swap("/ sigma", "/ (sigma + 1e-8)"), "value", "tiny input"),
    Wrong(
        "batchnorm2d",
        Swap(
            "(g * xhat).sum(axis=(0, 2, 3))",
            "(g * xhat).sum(axis=(0, 2, 3), keepdims=True).squeeze()",
        ),
        "shape",
        "one channel",
    ),
    Wrong(
        "groupnorm2d",
        Swap(
            "(g * xhat).sum(axis=(0, 2, 3))",
            "(g * xhat).sum(axis=(0, 2, 3), keepdims=True).squeeze()",
        ),
        "shape",
        "one channel",
    ),
    Wrong(
        "batchnorm",
        Swap("(g * xhat).sum(axis=0)", "(g * xhat).sum(axis=0, keepdims=True).squeeze()"),
        "shape",
        "one channel",
    ),
]
