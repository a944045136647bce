"""The blocks that a generated op is made of: one with a parameter, one curve, and one head.

A block's steps take `z` to `o`, row by row, in the words of `formulas`. `a` is its constant, `w`
the parameter and `x` the op's own input. Each slope must hold `a`, so that no rule fits two tasks.
`heldout/rules.toml` has the rule of each block, under its id.
"""

from typing import NamedTuple


class Block(NamedTuple):
    """`name` goes into a title, and `story` tells what it does. `idea` is an exercise's id."""

    id: str
    name: str
    story: str
    steps: str
    idea: str = ""


def _table(text: str) -> list[Block]:
    """A paragraph is `id: name`, the story, the steps, and any idea that the steps do not show."""
    rows = (paragraph.split("\n") for paragraph in text.strip().split("\n\n"))
    return [Block(*head.split(": "), *rest) for head, *rest in rows]


PARAMETERS = _table("""
gain: a learned gain
scales each feature by a gain near 1
o = z * (1 + a * w)

offset: a learned offset
measures each feature from a learned centre
o = a * (z - w)

temperature: a learned temperature
divides each feature by a temperature of at least 1
t = 1 + a * w**2; o = z / t

prototype: a learned prototype
takes each feature's squared distance from a prototype
t = z - w; o = a * t**2

shrinkage: learned shrinkage
pulls each feature toward a fixed value
o = w * z + a * (1 - w)

quadratic: a learned quadratic term
adds a second-order term to each feature
o = z + a * w * z**2

tied: a tied bias
applies a weight and a bias that share one parameter
o = w * (z + a * w)

divisor: a learned divisor
shifts each feature and divides it by a learned scale
o = (z + a) / w

precision: a learned precision
weights each feature by a positive precision
t = a * w**2; o = t * z

gap: a learned root
passes each feature through a parabola with a learned root
o = a * z * (z - w)

log-scale: a learned log-scale
scales each feature by a gain that is stored as its logarithm
t = exp(a * w); o = z * t

smooth-gain: a smooth positive gain
scales each feature by a gain of at least 1
t = sqrt(1 + a * w**2); o = z * t

log-gain: a slowly growing gain
scales each feature by a gain that grows like a logarithm
t = 1 + a * w**2; o = z * log(t)

unit-weights: normalised weights
scales the features by a weight vector of fixed length
t = sqrt(sum(w**2)); o = a * z * w / t

centred-weights: centred weights
scales the features by weights that are partly centred
t = w - a * mean(w); o = z * t

projection: a learned projection
mixes the features with a weight matrix
o = a * (z @ w)

adapter: a linear adapter
adds a learned mixture of the features to each one
o = z + a * (z @ w)

bilinear: a bilinear layer
multiplies each feature by a learned mixture of them all
t = z @ w; o = a * z * t

bounded-gain: a bounded gain
scales each feature by a gain between -1 and 1
t = tanh(a * w); o = z * t

attention: feature attention
weights the features by a learned distribution
t = exp(a * w); n = sum(t); o = z * t / n
softmax
""")

CURVES = _table("""
cauchy: Cauchy kernel
applies a bump with heavy tails
q = 1 + a * z**2; o = 1 / q

geman: Geman–McClure penalty
applies a square that levels off
q = z**2; o = q / (1 + a * q)

serpentine: serpentine activation
applies a curve that rises and then falls back to 0
q = 1 + a * z**2; o = z / q

isru: inverse-square-root unit
squashes each value smoothly
q = 1 + a * z**2; o = z * q**-0.5

multiquadric: inverse multiquadric
applies a broad bump
q = 1 + a * z**2; o = q**-0.5

rational-quadratic: rational quadratic kernel
applies a bump whose tails fall as a power
q = 1 + z**2; o = q**-a

polynomial: polynomial kernel
applies a shifted square
q = 1 + a * z; o = q**2

cubic: cubic activation
adds a cubic term
o = z + a * z**3 / 3

rational: rational activation
applies a ratio of two polynomials
q = 1 + a * z**2; o = (1 + z) / q

quartic: flat-topped kernel
applies a bump with a flat top
q = 1 + a * z**4; o = 1 / q

gaussian: Gaussian kernel
applies a bell curve
q = a * z**2; o = exp(-q)

lorentzian: Lorentzian penalty
applies a square that turns into a logarithm
q = 1 + a * z**2; o = log(q)

squareplus: squareplus
applies a smooth ramp
q = sqrt(1 + a * z**2); o = (z + q) / 2

charbonnier: Charbonnier penalty
applies a smooth absolute value
q = 1 + a * z**2; o = sqrt(q) - 1

softsign: softsign
squashes each value
q = 1 + a * abs(z); o = z / q

ricker: Ricker wavelet
applies a bump with a dip on each side
q = a * z**2; o = (1 - q) * exp(-q / 2)

gompertz: Gompertz curve
applies a lopsided S-shaped curve
q = exp(-a * z); o = exp(-q)

log-ramp: logarithmic rectifier
keeps the positive part and compresses it
q = maximum(z, 0); o = log(1 + a * q)

half-rational: rational linear unit
keeps positive values and damps negative ones
q = 1 + a * z**2; o = where(z > 0, z, z / q)

lisht: linearly scaled tanh
multiplies each value by its own tanh
q = tanh(a * z); o = z * q

tanhshrink: tanh shrinkage
shrinks small values toward 0
q = tanh(a * z); o = z - q

tanhexp: tanh-exp activation
gates each value by a function of itself
e = exp(a * z); q = tanh(e); o = z * q

squared-softplus: squared softplus
squares a smooth ramp
e = exp(a * z); q = log(1 + e); o = q**2
softplus
""")

HEADS = _table("""
gate: gated {}
gates the input with the result
o = a * x * z

residual: residual {}
adds the result back to the input
o = x + a * z

highway: highway {}
lets the result choose between the input and a fixed value
o = z * x + a * (1 - z)

divisive: damped {}
damps the result where the input is large
s = 1 + a * x**2; o = z / s

reconstruction: reconstruction error of the {}
gives the squared error between the result and the scaled input
r = z - a * x; o = r**2

suppression: suppression by the {}
suppresses the input where the result is large
s = 1 + a * z**2; o = x / s

modulation: modulation by the {}
modulates the input by the result
o = x * (1 + a * z)

energy: energy of the {}
adds the squares of the input and the result
o = x**2 + a * z**2

correction: second-order correction by the {}
moves the result toward the input, by a step that depends on itself
r = x - z; o = z + a * z * r

margin: product margin of the {}
gives the squared gap between 1 and the product with the input
r = 1 - a * x * z; o = r**2

decay: exponential decay by the {}
fades the input where the result is large
s = exp(-a * z**2); o = x * s

robust: robust error of the {}
gives a smooth distance between the result and the input
r = z - x; o = sqrt(1 + a * r**2)

log-gate: logarithmic gate on the {}
gates the input by the result's size
s = 1 + a * z**2; o = x * log(s)

envelope: upper envelope of the {}
keeps the larger of the result and the scaled input
o = maximum(z, a * x)

centring: centred {}
takes away part of the row's mean
m = mean(z); o = z - a * m

response: response-normalised {}
divides by the mean energy of the row
s = 1 + a * mean(z**2); o = z / s

soft-unit: length-limited {}
shrinks each row into a ball
s = sqrt(1 + a * sum(z**2)); o = z / s

l1: L1-normalised {}
divides by the total size of the row
s = 1 + a * sum(abs(z)); o = z / s

log-energy: log-energy pooling of the {}
pools each row into the logarithm of its energy
s = 1 + a * sum(z**2); o = log(s)

excitation: squeeze and excitation of the {}
scales the whole input row by the result's mean
m = mean(z); o = x * (1 + a * m)

regression: ridge coefficient of the {}
regresses the input row on the result
s = sum(z * x); r = 1 + a * sum(z**2); o = s / r

running: accumulated {}
adds a running total along the row
s = cumsum(z); o = z + a * s

peak: peak-relative {}
takes away part of the row's largest value
m = max(z); o = z - a * m

token-shift: shifted mix of the {}
multiplies each value by its neighbour and adds the input
r = roll(z); o = x + a * z * r

variation: total variation of the {}
penalises the jump from each value's neighbour
r = z - roll(z); o = sqrt(1 + a * r**2)

soft-pool: attention pooling by the {}
averages the input row, weighted by a softmax of the result
p = exp(a * z); s = sum(p); o = sum(p * x) / s
softmax

quiet: quiet softmax of the {}
takes a softmax whose weights may add up to less than 1
p = exp(a * z); s = 1 + sum(p); o = p / s
softmax

z-loss: z-loss of the {}
penalises the logarithm of the softmax's normaliser
p = exp(a * z); s = sum(p); o = log(s)**2
log_softmax

variance: variance-normalised {}
centres each row and divides by a function of its variance
r = z - mean(z); s = 1 + a * mean(r**2); o = r / s
layernorm
""")
