"""The precision in which the detector is taught and trained."""

import torch


def fast_arithmetic() -> torch.autocast:
    """Compute in bfloat16 where the processor has it: that is up to thrice as fast there, and far slower elsewhere."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
