import numpy as np
import pytest

from solutions import Tensor, schedules
from tests.support.oracle import optional


def torch_rates(name, steps, **settings):
    torch = optional("torch")
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.3)
    scheduler, rates = getattr(torch.optim.lr_scheduler, name)(optimizer, **settings), []
    for _ in range(steps):
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()
    return rates


@pytest.mark.parametrize(
    ("name", "arguments", "twin", "settings"),
    [
        ("warmup_lr", (5,), "LinearLR", {"start_factor": 1 / 5, "total_iters": 4}),
        ("step_lr", (7,), "StepLR", {"step_size": 7}),
        ("exponential_lr", (0.9,), "ExponentialLR", {"gamma": 0.9}),
        ("polynomial_lr", (20, 2.5), "PolynomialLR", {"total_iters": 20, "power": 2.5}),
        ("cosine_lr", (29, 0, 0.01), "CosineAnnealingLR", {"T_max": 29, "eta_min": 0.01}),
        ("cosine_restart_lr", (7,), "CosineAnnealingWarmRestarts", {"T_0": 7}),
        (
            "cosine_restart_lr",
            (3, 0.01, 2),
            "CosineAnnealingWarmRestarts",
            {"T_0": 3, "eta_min": 0.01, "T_mult": 2},
        ),
    ],
)
def test_schedules_match_torch(name, arguments, twin, settings):
    rates = [getattr(schedules, name)(step, 0.3, *arguments) for step in range(30)]
    np.testing.assert_allclose(rates, torch_rates(twin, 30, **settings), 1e-10, 1e-15)
    assert {type(rate) for rate in rates} == {float}


def test_cosine_warms_up_falls_and_rests():
    rates = [schedules.cosine_lr(step, 1.0, 4, warmup=2, min_lr=0.2) for step in range(7)]
    assert rates == pytest.approx([0.5, 1, 1, 0.6, 0.2, 0.2, 0.2])


def test_polynomial_rests_on_its_floor():
    rates = [schedules.polynomial_lr(step, 1.0, 2, power=2, min_lr=0.2) for step in range(4)]
    assert rates == pytest.approx([1, 0.4, 0.2, 0.2])


@pytest.mark.parametrize(("step", "kept"), [(0, 0.1), (8, 0.5), (1000, 0.9)])
def test_the_average_keeps_a_growing_share_in_place(step, kept):
    ema = np.ones(2, np.float32)
    assert schedules.update_averages(ema, np.zeros(2), step, max_decay=0.9) is ema
    assert ema == pytest.approx(kept)


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("warmup_lr", (-1, 0.1, 5), "step must"),
        ("step_lr", (0, 0.1, 0), "step_size"),
        ("polynomial_lr", (0, 0.1, 0), "total"),
        ("polynomial_lr", (0, 0.1, 5, 0), "power"),
        ("cosine_lr", (0, 0.1, 5, 6), "warmup=6"),
        ("cosine_restart_lr", (0, 0.1, 5, 0, 0), "t_mult"),
        ("update_averages", (np.ones(2), np.ones(1), 0), r"\(2,\).*\(1,\)"),
        ("update_averages", (np.ones(2), np.ones(2), 0, 2), "max_decay"),
    ],
)
def test_bad_arguments_are_named(name, arguments, words):
    with pytest.raises(ValueError, match=words):
        getattr(schedules, name)(*arguments)


def test_the_average_refuses_a_tensor():
    with pytest.raises(TypeError, match=r"\.data"):
        schedules.update_averages(np.ones(2), Tensor(np.ones(2)), 0)
