"""The head that rates an essay's elements together."""

import torch
from torch import nn

from argscore.essays.features.side_columns import TYPE_COLUMN
from argscore.training.layers import BiLSTM, SequenceDropout, padded_rows
from argscore.training.loop import Loss

# The columns whose names start with this come last, and hold an element's pooled state.
STATE = "state_"
# The states far outnumber the other columns, and would drown them.
STATE_WEIGHT = 3.2
# It lets the few weights that tell the types apart keep up with the rest.
TYPE_WEIGHT = 3.0
OUTPUT_DROPOUT = 0.2


class ElementSequence(nn.Module):
    """Rates each element from its own columns, those of the elements around it, and its essay's mean.

    Each type of element weighs what is read from any states in its own way.
    """

    def __init__(self, columns: list[str], size: int, dropout: float, state_dropout: float, classes: int) -> None:
        super().__init__()
        states = sum(name.startswith(STATE) for name in columns)
        self._widths = [len(columns) - states, states]
        # Dropping inputs also teaches it to do without the page layout, which only essay files have.
        self.others = nn.Sequential(nn.Dropout(dropout), nn.Linear(len(columns) - states, size))
        if states:
            self._types = [place for place, name in enumerate(columns) if name.startswith(TYPE_COLUMN)]
            self.state_dropout, self.states = SequenceDropout(state_dropout), nn.Linear(states, size)
            self.by_type = nn.Parameter(torch.zeros(len(self._types), size))
        self.norm, self.across = nn.LayerNorm(size), BiLSTM(size, size // 2)
        self.output = nn.Sequential(nn.Dropout(OUTPUT_DROPOUT), nn.Linear(2 * size + 2 * (size // 2), classes))

    def forward(self, elements: torch.Tensor, sizes: list[int]) -> torch.Tensor:
        lengths, (others, states) = torch.tensor(sizes, device=elements.device), elements.split(self._widths, dim=1)
        read = torch.zeros((), device=elements.device)
        if states.shape[1]:
            read = self.states(self.state_dropout(states, lengths)) * STATE_WEIGHT / states.shape[1] ** 0.5
            read = read * (1 + TYPE_WEIGHT * (elements[:, self._types] > 0).float() @ self.by_type)
        own, is_element = padded_rows(nn.functional.gelu(self.norm(self.others(others) + read)), lengths)
        whole = (own.sum(dim=1, keepdim=True) / lengths[:, None, None]).expand_as(own)
        return self.output(torch.cat([own, self.across(own, lengths), whole], dim=2)[is_element])


class Ensemble(nn.ModuleList):
    """Each member learns from its own loss, and their logits are averaged only in scoring."""

    def forward(self, elements: torch.Tensor, sizes: list[int]) -> torch.Tensor:
        logits = torch.stack([member(elements, sizes) for member in self], dim=2)
        return logits if self.training else logits.mean(dim=2)


def members_mean_loss(loss: Loss, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    members = logits.shape[2]
    return loss(logits.transpose(1, 2).flatten(0, 1), targets.repeat_interleave(members, dim=0)) / members
