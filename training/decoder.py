"""The prior's network: from the backbone's features and the grey picture to a colour histogram and an embedding."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from retint.vision.backbone import BLOCKS, WIDTH
from retint.vision.prior import GREYS_PER_TOKEN

COLORS = 128
EMBEDDING = 32
_WIDTH, _HEADS, _DEPTH = 192, 3, 3
_CODE, HIDDEN = 64, 128
_TONE_STEPS, _WINDOW = 12, 5


class Block(nn.Module):
    """A pre-norm transformer block. Keys and values are pooled 2 × 2 (Wang et al., 2021), which halves the time."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)
        self.query, self.key_and_value = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, 2 * _WIDTH)
        self.mix = nn.Linear(_WIDTH, _WIDTH)
        self.widen, self.narrow = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(3 * _WIDTH, _WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        """(batch, height, width, channels)"""
        normalized = self.attention_norm(tokens)
        pooled = functional.avg_pool2d(normalized.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1).flatten(1, 2)
        keys, values = self.key_and_value(pooled).unflatten(2, (2 * _HEADS, -1)).transpose(1, 2).chunk(2, 1)
        queries = self.query(normalized).flatten(1, 2).unflatten(2, (_HEADS, -1)).transpose(1, 2)
        attended = (queries @ (keys.mT * (_WIDTH // _HEADS) ** -0.5)).softmax(-1) @ values
        tokens = tokens + self.mix(attended.transpose(1, 2).reshape(tokens.shape))
        return tokens + self.narrow(functional.relu(self.widen(self.mlp_norm(tokens))))


class PixelDecoder(nn.Module):
    """Tokens attend to each other and become 2 × 2 codes. A pixel reads the codes, gated by its own surroundings."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.read_features = nn.Linear(len(BLOCKS) * WIDTH, _WIDTH)
        self.read_greys = nn.Linear(GREYS_PER_TOKEN**2, _WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(depth)), nn.LayerNorm(_WIDTH))
        self.split = nn.Linear(_WIDTH, 4 * _CODE)
        self.refine = nn.Conv2d(_CODE, _CODE, 3, padding=1)
        self.gate = nn.Sequential(nn.Linear(_WINDOW**2 + _TONE_STEPS, _CODE), nn.ReLU(), nn.Linear(_CODE, 2 * _CODE))
        self.hidden = nn.Sequential(nn.Linear(_CODE, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU())

    def describe(self, features: Tensor, grey: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        """(batch, len(rows), len(columns), HIDDEN) at those rows and columns of `grey`.

        `features` is (batch, height, width, 1152), and `grey` (batch, 7 height, 7 width) in 0..1.
        """
        batch, height, width, _ = features.shape
        patches = grey.reshape(batch, height, GREYS_PER_TOKEN, width, GREYS_PER_TOKEN).transpose(2, 3).flatten(3)
        tokens = self.read_features(features) + self.read_greys(4 * patches - 2)
        codes = self.split(self.blocks(tokens))
        codes = codes.reshape(batch, height, width, 2, 2 * _CODE).transpose(2, 3).reshape(batch, 2 * height, -1, _CODE)
        codes = codes + self.refine(functional.relu(codes).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)

        codes = _bilinear(rows, 2 * height) @ codes.flatten(2)
        codes = _bilinear(columns, 2 * width) @ codes.unflatten(2, (-1, _CODE))
        gain, shift = self.gate(_surroundings(grey, rows, columns)).chunk(2, -1)
        return self.hidden(codes * (1 + gain) + shift)


class Decoder(PixelDecoder):
    def __init__(self, palette: Tensor) -> None:
        super().__init__(_DEPTH)
        self.palette: Tensor
        self.register_buffer("palette", palette)
        self.color_head, self.embedding_head = nn.Linear(HIDDEN, COLORS), nn.Linear(HIDDEN, EMBEDDING)

    def forward(self, features: Tensor, grey: Tensor, rows: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and unit embeddings."""
        hidden = self.describe(features, grey, rows, columns)
        return self.color_head(hidden).float(), functional.normalize(self.embedding_head(hidden).float(), dim=-1)


def _bilinear(pixels: Tensor, codes: int) -> Tensor:
    """(pixels, codes): the weights that interpolate a line of codes at these pixels."""
    places = ((pixels + 0.5) * (2 / GREYS_PER_TOKEN) - 0.5).clamp(0, codes - 1)
    return functional.relu(1 - (places[:, None] - torch.arange(codes)).abs())


def _surroundings(grey: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Each pixel's neighbours relative to it, and its grey as soft steps: a vivid colour has only a few lightnesses."""
    offsets = torch.arange(_WINDOW) - _WINDOW // 2
    window = grey[:, (rows[:, None] + offsets).clamp(0, grey.shape[1] - 1)]
    window = window[..., (columns[:, None] + offsets).clamp(0, grey.shape[2] - 1)].transpose(2, 3).flatten(3)
    own = window[..., _WINDOW**2 // 2, None]
    steps = functional.relu(1 - (own * (_TONE_STEPS - 1) - torch.arange(_TONE_STEPS)).abs() / 1.5)
    return torch.cat([6 * (window - own), 2 * steps], -1)
