"""SigLIP (Zhai et al., 2023), which embeds pictures and sentences in one space."""

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import SiglipTextModel, SiglipVisionModel

from compositor.core.geometry import Array
from compositor.networks import runtime
from compositor.networks.catalogue import SIGLIP, fetch_file
from compositor.networks.modules import Wrapped

_SENTENCE_LENGTH = 64
"""In tokens. It was trained on sentences padded to this."""


def _embed(model: SiglipVisionModel, images: torch.Tensor) -> tuple[torch.Tensor]:
    """The picture takes the middle columns of the square that the model was trained on, so none is spent on padding."""
    patches = model.embeddings.patch_embedding(images.permute(0, 3, 1, 2).float() / 127.5 - 1).permute(0, 2, 3, 1)
    rows, columns = patches.shape[1:3]
    positions = model.embeddings.position_embedding.weight.unflatten(0, (rows, rows))
    hidden = (patches + positions.narrow(1, (rows - columns) // 2, columns)).flatten(1, 2)
    return (model.head(model.post_layernorm(model.encoder(hidden).last_hidden_state)),)


class Siglip:
    def __init__(self) -> None:
        self._encode = runtime.Batched(Wrapped(runtime.load(SiglipVisionModel, SIGLIP), _embed), exact=True, largest=1)

    def __call__(self, image: Array) -> Array:
        """For (224, W, 3) uint8 sRGB, where W is a multiple of 16 up to 224: a (768,) vector of length 1."""
        vector = self._encode(image[None])[0][0]
        return vector / np.linalg.norm(vector)


def embed_sentences(sentences: list[str]) -> Array:
    """(N, 768) vectors of length 1. Only training needs them."""
    tokenizer = Tokenizer.from_file(fetch_file(SIGLIP, "tokenizer.json"))
    tokenizer.enable_padding(length=_SENTENCE_LENGTH, pad_id=tokenizer.token_to_id("</s>"))
    tokens = torch.tensor([one.ids for one in tokenizer.encode_batch(sentences)], device=runtime.device())
    vectors = runtime.array(runtime.load(SiglipTextModel, SIGLIP)(tokens).pooler_output)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
