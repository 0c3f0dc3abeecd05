"""Layers that several networks share."""

import torch
from torch import nn


class BiLSTM(nn.Module):
    """A bidirectional LSTM over padded rows, whose states do not depend on the padding.

    It runs two one-way layers, because packed sequences miss the CPU's fast kernel.
    """

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(inputs, size, batch_first=True)
        self.backward = nn.LSTM(inputs, size, batch_first=True)

    def forward(self, rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        count, width = rows.shape[:2]
        steps = torch.arange(width, device=rows.device)
        mirrored = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        places = (mirrored + width * torch.arange(count, device=rows.device)[:, None]).flatten()

        def mirror(values: torch.Tensor) -> torch.Tensor:
            return values.flatten(0, 1).index_select(0, places).view(count, width, -1)

        return torch.cat([self.onward(rows)[0], mirror(self.backward(mirror(rows))[0])], dim=2)


class SequenceDropout(nn.Module):
    """Hides a dimension in all the rows of a sequence at once, since its neighbours would give it away."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(share)

    def forward(self, rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return rows
        return rows * self.dropout(rows.new_ones(len(lengths), rows.shape[1])).repeat_interleave(lengths, dim=0)


def padded_rows(rows: torch.Tensor, lengths: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Lay sequences that follow one another side by side. Also return which places hold a row."""
    is_row = torch.arange(int(lengths.max()), device=rows.device) < lengths[:, None]
    return rows.new_zeros(*is_row.shape, rows.shape[1]).index_put((is_row,), rows), is_row
