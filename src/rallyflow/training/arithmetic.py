"""The floating-point precision in which the networks are trained on a CPU."""

import torch


def fast_arithmetic() -> torch.autocast:
    """Compute in bfloat16 where the processor has it: that is up to thrice as fast there, and far slower elsewhere."""
    return torch.autocast("cpu", torch.bfloat16, enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16")))
