"""The learning rate's schedule."""

import pytest
import torch

from rallyflow.training.schedule import warm_up_and_decay


def test_the_rate_rises_holds_and_falls_to_nothing():
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=4)
    schedule, rates = warm_up_and_decay(optimiser, steps=10, warm_up_steps=4, decay_share=0.4), []
    for _ in range(11):
        rates += schedule.get_last_lr()
        optimiser.step()
        schedule.step()
    assert rates == pytest.approx([1, 2, 3, 4, 4, 4, 4, 3, 2, 1, 0])
