from tests.support.answers import Right, Swap, Wrong

CONV_LOOPS = """
(kh, kw), (sh, sw), (ph, pw) = windows.kernel, windows.stride, windows.padding
padded = np.pad(x.data, ((0, 0), (0, 0), (ph, ph), (pw, pw)))
dx, dw = np.zeros_like(padded), np.zeros_like(weight.data)
for i, j in np.ndindex(g.shape[2:]):
    window = np.s_[:, :, i * sh : i * sh + kh, j * sw : j * sw + kw]
    dx[window] += np.tensordot(g[:, :, i, j], weight.data, 1)
    dw += np.tensordot(g[:, :, i, j].T, padded[window], 1)
dx = dx[:, :, ph : ph + x.shape[2], pw : pw + x.shape[3]]
return [dx, dw] + [g.sum((0, 2, 3))] * (bias is not None)
"""
REPEATED = """
kh, kw = blocks.shape[3], blocks.shape[5]
dx = g.repeat(kh, axis=2).repeat(kw, axis=3) / (kh * kw)
"""
PADDED = "return np.pad(dx, [(0, n - m) for n, m in zip(x.shape, dx.shape)])"
FIRST_WINNER = """
dx = np.zeros(x.shape)
kh, kw = blocks.shape[3], blocks.shape[5]
for n, c, i, j in np.ndindex(g.shape):
    u, v = divmod(blocks[n, c, i, :, j].argmax(), kw)
    dx[n, c, i * kh + u, j * kw + v] = g[n, c, i, j]
return dx
"""
ARGMAX = """
dcolumns = np.zeros_like(columns)
np.put_along_axis(dcolumns, {}.argmax(1)[:, None], windows.to_rows(g)[:, None], axis=1)
return windows.fold(dcolumns)
""".format
GENERAL = "return maxpool2d_stride(x, self.kernel_size, self.stride{})".format

ANSWERS = [
    Wrong("global_avg_pool", Swap(" / (h * w)", ""), "scale"),
    Wrong("global_avg_pool", "return g[:, :, None, None] / x.data[0, 0].size", "shape"),
    Wrong("global_avg_pool", Swap("h * w", "h * h"), "scale", "oblong image"),
    Right("global_avg_pool", "return np.broadcast_to(g.T / x.data[0, 0].size, x.shape[::-1]).T"),
    Wrong("avgpool2d", Swap(" / area", ""), "scale"),
    Wrong("avgpool2d", Swap("/ area", "/ 4"), "scale", "kernel 3"),
    Wrong("avgpool2d", Swap("blocks.shape[5]", "blocks.shape[3]"), "scale", "oblong kernel"),
    Wrong("avgpool2d", REPEATED + "return dx", "shape", "leftover"),
    Wrong("avgpool2d", Swap("np.zeros_like(x.data)", "x.data"), "mutates-input"),
    Right("avgpool2d", REPEATED + PADDED),
    Wrong("maxpool2d", Swap(" / winners.sum(axis=(3, 5), keepdims=True)", ""), "value", "tie"),
    Wrong("maxpool2d", Swap("winners * share", "winners"), "upstream-ignored"),
    Wrong(
        "maxpool2d",
        Swap("return dx", "return (winners * share).reshape(x.shape)"),
        None,
        "leftover",
    ),
    Right("maxpool2d", FIRST_WINNER),
    Wrong("conv2d", Swap("windows.to_rows(g)", "g.reshape(len(kernels), -1)"), "value"),
    Wrong("conv2d", Swap("dy.sum", "dy.mean"), "scale"),
    Wrong("conv2d", Swap(".reshape(weight.shape)", ""), "shape"),
    Wrong("conv2d", Swap("bias is None", "False"), "arity", "no bias"),
    Wrong("conv2d", CONV_LOOPS.replace("dx[window] +=", "dx[window] ="), "value"),
    Wrong("conv2d", CONV_LOOPS.replace("dx = dx[", "_ = dx["), "shape", "padding"),
    Wrong("conv2d", CONV_LOOPS.replace(" * sh", "").replace(" * sw", ""), "value", "stride 2"),
    Right("conv2d", CONV_LOOPS),
    Wrong("maxpool2d_stride", Swap(" / winners.sum(axis=1)", ""), "value", "tie"),
    Wrong("maxpool2d_stride", Swap("windows.to_rows(g)", "g.reshape(largest.shape)"), "value"),
    Wrong("maxpool2d_stride", ARGMAX("windows.unfold(x.data)"), "value", "padding"),
    Right("maxpool2d_stride", ARGMAX("columns")),
    Wrong("Conv2d.forward", Swap(", self.padding", ""), "shape", "padding"),
    Wrong("Conv2d.forward", Swap("self.stride, ", "padding="), "shape", "stride"),
    Wrong("Conv2d.forward", Swap("self.bias", "None"), "zero"),
    Right(
        "Conv2d.forward",
        Swap("self.stride, self.padding", "padding=self.padding, stride=self.stride"),
    ),
    Wrong("AvgPool2d.forward", Swap("avgpool2d", "maxpool2d"), "value"),
    Wrong("AvgPool2d.forward", Swap("kernel_size", "kernel_size[0]"), "shape", "oblong kernel"),
    Wrong("AvgPool2d.forward", Swap("(x,", "(x.data,"), "zero"),
    Right(
        "AvgPool2d.forward",
        "h, w = self.kernel_size\nreturn avgpool2d(avgpool2d(x, (h, 1)), (1, w))",
    ),
    Wrong("MaxPool2d.forward", "return maxpool2d(x, self.kernel_size)", "shape", "stride"),
    Wrong("MaxPool2d.forward", GENERAL(""), "shape", "padding"),
    Wrong("MaxPool2d.forward", Swap(" and self.padding == (0, 0)", ""), "shape", "padding"),
    Right("MaxPool2d.forward", GENERAL(", self.padding")),
    Wrong("ConvNet.forward", Swap("self.pool1(relu(", "relu(self.pool1("), "value"),
    Wrong("ConvNet.forward", Swap("self.pool2", "self.pool1"), "value"),
    Wrong(
        "ConvNet.forward", Swap("reshape(h, (len(h), -1))", "h.data.reshape(len(h), -1)"), "zero"
    ),
    Right("ConvNet.forward", Swap("self.pool2(relu(", "relu(self.pool2(")),
    Wrong("SmallCNN.featurize", Swap("return relu(", "return ("), "value"),
    Wrong(
        "SmallCNN.featurize", Swap("global_avg_pool(h)", "global_avg_pool(self.pool(h))"), "value"
    ),
    Wrong("SmallCNN.featurize", Swap("self.bn3(", "("), "zero"),
    Wrong("SmallCNN.featurize", Swap("relu(self.bn1(", "self.bn1(relu("), "value"),
    Right("SmallCNN.featurize", Swap("global_avg_pool(h)", "h.mean(axis=(2, 3))")),
    Wrong("SmallCNN.forward", "return self.featurize(x)", "zero"),
    Wrong("SmallCNN.forward", "return relu(self.classifier(self.featurize(x)))", "value"),
    Wrong("SmallCNN.forward", Swap("featurize(x)", "featurize(x).detach()"), "zero"),
    Wrong("SmallCNN.forward", Swap("return", "self.featurize(x)\nreturn"), "value"),
    Right("SmallCNN.forward", Swap("return", "self.last_input = x\nreturn")),
    Wrong("ResNet.forward", Swap("silu(h + ", "silu("), "value"),
    Wrong("ResNet.forward", Swap("silu(h + ", "h + silu("), "value"),
    Wrong("ResNet.forward", Swap("silu(h + ", "silu(branch + "), "value"),
    Wrong("ResNet.forward", Swap("silu(h + ", "silu(h.detach() + "), "value"),
    Wrong("ResNet.forward", Swap("block.norm2", "block.norm1"), "zero"),
    Right(
        "ResNet.forward",
        Swap("global_avg_pool(silu(self.down(h)))", "silu(self.down(h)).mean((2, 3))"),
    ),
    Wrong(
        "maxpool2d_stride",
        "won = np.isclose(columns, largest[:, None])\n"
        "return windows.fold(won / won.sum(1, keepdims=True) * windows.to_rows(g)[:, None])",
        "value",
        "near tie",
    ),
    Wrong(
        "conv2d",
        Swap("if bias is None", "if bias is None or not bias.data.any()"),
        "arity",
        "zero bias",
    ),
    Wrong(
        "maxpool2d",
        Swap("(blocks == largest)", "((blocks == largest) & (blocks != 0))"),
        "non-finite",
        "all zero",
    ),
]
