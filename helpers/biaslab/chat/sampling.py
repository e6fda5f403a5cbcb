"""Many replies to one prompt, sampled together.

Unlike transformers' `generate`, this reads the prompt once for the batch, and drops each reply from the
batch when it ends. On a processor it also avoids copying the attention cache at every token.
"""

import random
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface, AutoModelForCausalLM
from transformers.cache_utils import DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from biaslab import hub
from biaslab.models import packed


class Sampler:
    def __init__(
        self, name: str, temperature: float, top_p: float, top_k: int, max_tokens: int, revision: str = "main"
    ) -> None:
        self.temperature, self.top_p, self.top_k, self.max_tokens = temperature, top_p, top_k, max_tokens
        self.device = hub.best_device()
        is_fast = self.device.type == "mps" or hub.has_fast_bfloat16(self.device)
        self.dtype = torch.bfloat16 if is_fast else torch.float32
        self.model = hub.load_model(AutoModelForCausalLM, name, self.dtype, revision)
        ends = self.model.generation_config.eos_token_id
        self.ends = ends if isinstance(ends, list) else [ends]
        self.tuned = packed.available(self.device) and self.model.config.model_type in ("llama", "smollm3")
        if self.tuned:
            self.model.set_attn_implementation("biaslab_grouped")
            packed.pack_linears(self.model, self.dtype)

    @torch.no_grad()
    def sample(self, prompt: list[int], dice: list[random.Random]) -> Iterator[tuple[int, list[int], str]]:
        """One reply for each die, as it ends: the die's index, the tokens, and `stop` or `length`."""
        step = self.model(torch.tensor([prompt], device=self.device), use_cache=True, logits_to_keep=1)
        cache, logits = step.cache, step.logits[:, -1].expand(len(dice), -1)
        if self.tuned and not any(layer.is_sliding for layer in cache.layers):
            cache.layers[:] = [_RoomyLayer(layer, len(dice), self.max_tokens) for layer in cache.layers]
        else:
            cache.batch_repeat_interleave(len(dice))
        replies: list[list[int]] = [[] for _ in dice]
        live = list(range(len(dice)))
        while True:
            drawn = self._draw(logits, [dice[i] for i in live])
            rows = list(range(len(live)))
            for row in reversed(range(len(live))):
                reply, ended = replies[live[row]], drawn[row] in self.ends
                if not ended:
                    reply.append(drawn[row])
                if ended or len(reply) >= self.max_tokens:
                    yield live[row], reply, "stop" if ended else "length"
                    # The last row takes the free place, so that no other row of the cache moves.
                    rows[row] = rows[-1]
                    rows.pop()
            if not rows:
                return
            if len(rows) < len(live):
                cache.batch_select_indices(torch.tensor(rows, device=self.device))
                live = [live[row] for row in rows]
            last = torch.tensor([replies[i][-1:] for i in live], device=self.device)
            logits = self.model(last, cache=cache, use_cache=True).logits[:, -1]

    def _draw(self, logits: Tensor, dice: list[random.Random]) -> list[int]:
        """One token a row, by temperature, then top-k, then top-p."""
        best, ids = logits.float().topk(min(self.top_k, logits.shape[-1]))
        if self.temperature == 0:
            return list(ids[:, 0].tolist())
        chances = (best / self.temperature).softmax(-1)
        chances[chances.cumsum(-1) - chances >= self.top_p] = 0
        options = zip(dice, ids.tolist(), chances.tolist(), strict=True)
        return [die.choices(tokens, weights)[0] for die, tokens, weights in options]


class _RoomyLayer(DynamicLayer):
    """One layer's attention cache, with room set aside for the whole reply."""

    def __init__(self, prompt: Any, rows: int, room: int) -> None:
        super().__init__()
        self.lazy_initialization(prompt.keys, prompt.values)
        _, heads, _, width = prompt.keys.shape
        self.store = prompt.keys.new_empty(2, rows, heads, prompt.get_seq_length() + room, width)
        self.used = 0
        self.update(prompt.keys, prompt.values)

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        start, self.used = self.used, self.used + key_states.shape[2]
        self.store[0, :, :, start : self.used] = key_states
        self.store[1, :, :, start : self.used] = value_states
        keys, values = self.keys, self.values = self.store[:, :, :, : self.used]
        return keys, values

    def batch_select_indices(self, indices: Tensor) -> None:
        moved = (indices != torch.arange(len(indices))).nonzero()[:, 0]
        self.store[:, moved, :, : self.used] = self.store[:, indices[moved], :, : self.used]
        self.store = self.store[:, : len(indices)]


def _grouped_attention(module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **options: Any) -> Any:
    """For a single new token, treat the heads that share keys as one sequence: the keys are then read once."""
    rows, heads, length, width = query.shape
    if length > 1 or mask is not None:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    grouped = query.reshape(rows, key.shape[1], -1, width)
    context = torch.nn.functional.scaled_dot_product_attention(grouped, key, value, scale=options.get("scaling"))
    return context.reshape(rows, 1, heads, width), None


AttentionInterface.register("biaslab_grouped", _grouped_attention)
AttentionMaskInterface.register("biaslab_grouped", sdpa_mask)
