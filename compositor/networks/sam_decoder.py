"""The PyTorch side of SAM's decoder: from an image's features and some prompts, to masks."""

import re

import torch
from torch import nn
from transformers import Sam2Model

from compositor.networks import runtime
from compositor.networks.catalogue import SAM

_TUNED = re.compile(r"mask_tokens|hypernetworks_mlps\.1|upscale|cross_attn|norm")


class SamDecoder(nn.Module):
    positions: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        model = runtime.load(Sam2Model, SAM)
        self.prompt_encoder = model.prompt_encoder
        self.mask_decoder = model.mask_decoder
        self.register_buffer("positions", model.get_image_wide_positional_embeddings())

    def tuned_part(self) -> nn.ParameterList:
        """The parameters that `weights.OUTLINER` holds. They tune the first of the three masks to people."""
        named = sorted(self.mask_decoder.named_parameters())
        return nn.ParameterList(value for name, value in named if _TUNED.search(name))

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For what `Look.inputs` gives: (1, P, 3, h, w) logits, and SAM's (1, P, 3) scores."""
        *features, prompts = inputs
        *finer, coarse = (level.permute(0, 3, 1, 2) for level in features)
        rows, columns = coarse.shape[-2:]
        sparse, dense = self.prompt_encoder(prompts[..., :2], prompts[..., 2].int(), None, None)
        logits, scores, *_ = self.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=self.positions[..., :rows, :columns],
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense[..., :rows, :columns],
            multimask_output=True,
            high_resolution_features=finer,
        )
        return logits, scores
