"""The whole-essay network: pool each element's span, then let the elements inform one another."""

import torch
from torch import nn

from argscore.essays.config import Mixer
from argscore.essays.transformer.encoder import Reader
from argscore.essays.transformer.windows import pool_spans

SIZE = 192


class Recurrent(nn.Module):
    """A GRU that reads each essay's elements in both directions."""

    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.GRU(SIZE, SIZE // 2, bidirectional=True, batch_first=True)

    def forward(self, elements: torch.Tensor, sizes: list[int], **_: torch.Tensor) -> torch.Tensor:
        packed = nn.utils.rnn.pack_sequence(list(elements.split(sizes)), enforce_sorted=False)
        return torch.cat(nn.utils.rnn.unpack_sequence(self.layer(packed)[0]))


class MessagePassing(nn.Module):
    """Two rounds of attention over the BWAF's edges, which carry their signed weight and their direction."""

    def __init__(self) -> None:
        from torch_geometric.nn import TransformerConv

        super().__init__()
        self.rounds = nn.ModuleList(TransformerConv(SIZE, SIZE // 4, heads=4, edge_dim=2) for _ in range(2))

    def forward(
        self, elements: torch.Tensor, sizes: list[int], edges: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        both_ways = torch.cat([edges, edges.flip(0)], dim=1)
        attributes = torch.block_diag(weights[:, None], weights[:, None])
        for layer in self.rounds:
            elements = nn.functional.gelu(layer(elements, both_ways, attributes))
        return elements


class SpanClassifier(nn.Module):
    """Gives logits for each span of a text, from its tokens, its `extras` and the text's other spans."""

    def __init__(self, reader: Reader, extras: int, mixer: Mixer, classes: int) -> None:
        super().__init__()
        self.reader = reader
        self.join = nn.Sequential(nn.Linear(reader.size + extras, SIZE), nn.LayerNorm(SIZE), nn.GELU())
        self.mixer = Recurrent() if mixer == "recurrent" else MessagePassing()
        self.output = nn.Sequential(nn.Dropout(0.1), nn.Linear(3 * SIZE, classes))

    def forward(
        self, windows: dict[str, torch.Tensor], extras: torch.Tensor, sizes: list[int], **graph: torch.Tensor
    ) -> torch.Tensor:
        states = self.reader(windows["tokens"], windows["marks"], windows["mask"])
        # The head is too small to gain from reduced precision.
        with torch.autocast(states.device.type, enabled=False):
            own = self.join(torch.cat([pool_spans(states, windows["spans"], len(extras)), extras], dim=1))
            whole = torch.cat([text.mean(dim=0).expand_as(text) for text in own.split(sizes)])
            return self.output(torch.cat([own, self.mixer(own, sizes, **graph), whole], dim=1))
