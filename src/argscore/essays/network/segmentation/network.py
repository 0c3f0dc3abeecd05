"""The head that finds elements: small networks over each clause's state give the chain of `chain.py`."""

import numpy as np
import torch
from torch import nn

from argscore.encoders.pooling import pool_spans
from argscore.encoders.static import StaticLayer
from argscore.encoders.windows import TokenBatch
from argscore.essays.network.segmentation.chain import GOES_ON, MOVES, STATES, states_and_moves
from argscore.essays.network.segmentation.clauses import NONE, POSITION_FEATURES, TAGS
from argscore.training.layers import BiLSTM, SequenceDropout, padded_rows
from argscore.training.loop import cross_entropy

SIZE, STATE_DROPOUT, DROPOUT = 128, 0.4, 0.25
# A few passes over word vectors learn little by heart.
LIGHT_DROPOUT = 0.05
# The states are many, and the table of usual moves is small but must grow large. These even out how fast they learn.
STATE_SCALE, TABLE_SCALE = 0.35, 10
IMPOSSIBLE = -1e4
# The head that learnt the further essays' spans lies beside the adapters.
SPAN_HEAD = "span_head.safetensors"


class ClauseSequence(nn.Module):
    """Gives each clause's logits of `STATES` by `MOVES`, and then of its tag, which only helps it to learn."""

    def __init__(self, states: int, state_dropout: float, dropout: float) -> None:
        super().__init__()
        self.state_dropout, self.dropout = SequenceDropout(state_dropout), nn.Dropout(dropout)
        self.states, self.position = nn.Linear(states, SIZE), nn.Linear(POSITION_FEATURES, SIZE)
        self.norm, self.across = nn.LayerNorm(SIZE), BiLSTM(SIZE, SIZE // 2)
        self.move, self.move_by_state, self.tag = (nn.Linear(SIZE, size) for size in (MOVES, STATES * MOVES, TAGS))
        self.table = nn.Parameter(torch.zeros(STATES, MOVES))
        nn.init.zeros_(self.move_by_state.weight)

    def forward(self, states: torch.Tensor, positions: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        read = self.states(self.state_dropout(states, lengths)).float()
        # The rest is too small to gain from reduced precision.
        with torch.autocast(states.device.type, enabled=False):
            own = nn.functional.gelu(self.norm(STATE_SCALE * read + self.position(positions)))
            rows, is_clause = padded_rows(self.dropout(own), lengths)
            seen = self.dropout(own + self.across(rows, lengths)[is_clause])
            moves = (
                self.move(seen)[:, None] + self.move_by_state(seen).view(-1, STATES, MOVES) + TABLE_SCALE * self.table
            )
            moves[:, NONE, GOES_ON] = IMPOSSIBLE
            return torch.cat([moves.flatten(1), self.tag(seen)], dim=1)


class ClauseEnsemble(nn.Module):
    def __init__(
        self, states: int, members: int, state_dropout: float = STATE_DROPOUT, dropout: float = DROPOUT
    ) -> None:
        super().__init__()
        self.mean, self.spread = nn.Buffer(torch.zeros(states)), nn.Buffer(torch.ones(states))
        self.members = nn.ModuleList(ClauseSequence(states, state_dropout, dropout) for _ in range(members))

    def forward(self, states: torch.Tensor, positions: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The result is indexed by clause, logit and member."""
        scaled = (states - self.mean) / self.spread
        return torch.stack([member(scaled, positions, lengths) for member in self.members], dim=2)

    @torch.no_grad()
    def start_from(self, head: dict[str, torch.Tensor]) -> None:
        """Make each member a copy of a lone one that has read the first encoder. It gives other encoders no weight."""
        width = len(head["mean"])
        self.mean[:width], self.spread[:width] = head["mean"], head["spread"]
        lone = {name.removeprefix("members.0."): each for name, each in head.items() if name.startswith("members.")}
        lone["states.weight"] = nn.functional.pad(lone["states.weight"], (0, len(self.mean) - width))
        for member in self.members:
            member.load_state_dict(lone)


class LightNetwork(nn.Module):
    """The same head over word vectors, which need a layer of their own."""

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        self.token_layer, self.head = StaticLayer(vectors), ClauseEnsemble(2 * StaticLayer.size, 1, 0, LIGHT_DROPOUT)
        # This undoes the scale that suits an encoder's many states.
        self.head.spread[:] = STATE_SCALE

    def forward(self, states: TokenBatch, positions: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.head(pool_spans(self.token_layer(states), states.spans, len(positions)), positions, lengths)


def move_logits(logits: torch.Tensor) -> torch.Tensor:
    return logits[:, : STATES * MOVES].unflatten(1, (STATES, MOVES))


def chain_targets(tags: np.ndarray) -> np.ndarray:
    return np.column_stack([*states_and_moves(tags), tags])


def chain_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """A row of targets has the state before a clause, its move and its tag. Each member learns from its own loss."""
    members = logits.shape[2]
    moves = move_logits(logits)[torch.arange(len(logits)), targets[:, 0]]
    move, tag = (targets[:, [column]].expand(-1, members) for column in (1, 2))
    return (cross_entropy(moves, move) + cross_entropy(logits[:, STATES * MOVES :], tag)) / members
