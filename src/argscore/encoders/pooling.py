"""From the states of tokens to a vector for each span."""

import torch
from torch import nn


def pool_spans(states: torch.Tensor, spans: torch.Tensor, count: int) -> torch.Tensor:
    """Return the mean state of each span's tokens beside that of its first; zeros for a span with none."""
    # A state of zeros in front stands in for the first token of a span that has none.
    states = nn.functional.pad(states.flatten(0, 1).float(), (0, 0, 1, 0))
    slot = nn.functional.pad(spans.flatten() + 1, (1, 0))
    tokens = slot.bincount(minlength=count + 1)[:, None]
    mean = states.new_zeros(count + 1, states.shape[1]).index_add(0, slot, states) / tokens.clamp(min=1)
    # As floats, because Apple's GPU has no scatter_reduce for int64 in older versions of torch.
    places = torch.arange(len(slot), device=slot.device, dtype=torch.float32)
    first = places.new_zeros(count + 1).scatter_reduce(0, slot, places, "amin", include_self=False).long()
    return torch.cat([mean, states.index_select(0, first)], dim=1)[1:]
