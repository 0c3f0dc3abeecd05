"""An encoder's fixed linear maps in 8-bit integers, which a CPU without bf16 multiplies twice as fast as floats."""

import platform
from functools import cached_property
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import nn

from argscore.training.devices import device_type, precision
from argscore.training.hardware import requested_hardware

# A few dimensions of an encoder's states dwarf the rest. Rotating blocks of this many spreads them out.
BLOCK = 16
ROTATION = torch.tensor(hadamard(BLOCK) / BLOCK**0.5).float()
# AVX2 adds pairs of products in 16 bits, which weights of more than 7 bits could overflow.
LARGEST_WEIGHT, LARGEST_INPUT, ZERO = 63, 127, 128
# Rounded weights shift every token's state alike. Any ordinary prose shows by how much.
TRIAL_TEXT = (
    "Some people think that students should work in groups, because they learn from each other.\n\n"
    "However, I disagree. For example, my friend did all of the work last year."
)


def has_int8() -> bool:
    """Whether int8 is the fastest here, and the user has asked for no other precision."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    return is_x86 and (requested_hardware().precision, device_type(), precision()) == ("auto", "cpu", "fp32")


def _rotated(rows: torch.Tensor, largest: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the rotated rows and a step for each, so that no token's result depends on another's."""
    rotated = (rows.reshape(-1, BLOCK) @ ROTATION).view(-1, rows.shape[-1])
    size = torch.maximum(rotated.amax(dim=1, keepdim=True), -rotated.amin(dim=1, keepdim=True))
    return rotated, size.clamp(min=1e-20) / largest


class Product:
    """Multiplies rows by the transpose of one matrix."""

    def __init__(self, matrix: torch.Tensor) -> None:
        rotated, step = _rotated(matrix, LARGEST_WEIGHT)
        packed = torch.ops.onednn.qlinear_prepack(rotated.div_(step).round_().to(torch.int8), None)
        self._matrix = packed, step.flatten(), torch.zeros(len(step), dtype=torch.long)

    def __call__(self, rows: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
        rotated, step = _rotated(rows, LARGEST_INPUT)
        # The cast cuts fractions off, so adding a half rounds.
        whole = torch.addcmul(torch.tensor(ZERO + 0.5), rotated, 1 / step, out=rotated).to(torch.uint8)
        result = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, ZERO, *self._matrix, None, 1.0, 0, torch.float32, "none", [], ""
        )
        result = result.mul_(step) if bias is None else torch.addcmul(bias, result, step, out=result)
        return result.view(*rows.shape[:-1], -1)


class Int8Linear(nn.Linear):
    """Its own weights cannot learn, but gradients pass through it to the adapters below."""

    shifted_bias: torch.Tensor | None = None

    @cached_property
    def onward(self) -> Product:
        return Product(self.weight.detach())

    @cached_property
    def backward(self) -> Product:
        return Product(self.weight.detach().T)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if self.shifted_bias is not None:
            return _Through.apply(rows, self)
        # This is the trial. The special tokens at both ends are unlike the rest.
        exact = super().forward(rows)
        self.shifted_bias = (exact - self.onward(rows)).flatten(0, -2)[1:-1].mean(dim=0)
        return exact


class _Through(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, layer: Int8Linear) -> torch.Tensor:
        context.layer = layer
        return layer.onward(rows, layer.shifted_bias)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.layer.backward(*gradients), None


@torch.no_grad()
def use_int8(encoder: Any, tokenizer: Any) -> None:
    """Freeze the encoder, and change its linear maps. Their weights must stay as they are from now on."""
    for part in encoder.requires_grad_(False).eval().modules():
        if type(part) is nn.Linear and not part.in_features % BLOCK and not part.out_features % BLOCK:
            part.__class__ = Int8Linear
    encoder(input_ids=torch.tensor([tokenizer.encode(TRIAL_TEXT)[: encoder.config.max_position_embeddings - 2]]))
