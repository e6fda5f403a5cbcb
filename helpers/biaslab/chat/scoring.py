"""The probabilities of the next token after many prompts, with every shared beginning computed once.

The prompts are merged into a tree of tokens. The model reads the tree in depth-first order, a chunk at a time, and a
mask lets each token see only its own ancestors. So each prompt gets what it would have got alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, DynamicCache

from biaslab import hub
from biaslab.errors import LabError
from biaslab.models import packed

CHUNK = 384
# These take a token's position and its mask from the caller. Other models get one forward pass a prompt.
READS_TREES = ("llama", "smollm3", "qwen2", "qwen3")


@dataclass
class Tree:
    """Nodes in depth-first order. Node i's descendants are the nodes after it, up to but not including `ends[i]`."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    last_nodes: dict[int, int] = field(default_factory=dict)  # by the prompt's index


def merge(prompts: Sequence[list[int]]) -> Tree:
    tree = Tree()
    path: list[int] = []
    for index in sorted(range(len(prompts)), key=lambda i: prompts[i]):
        prompt, shared = prompts[index], 0
        while shared < min(len(path), len(prompt)) and tree.tokens[path[shared]] == prompt[shared]:
            shared += 1
        path[shared:] = range(len(tree.tokens), len(tree.tokens) + len(prompt) - shared)
        tree.tokens += prompt[shared:]
        tree.depths += range(shared, len(prompt))
        tree.ends += [0] * (len(prompt) - shared)
        for node in path:
            tree.ends[node] = len(tree.tokens)
        tree.last_nodes[index] = path[-1]
    return tree


class Scorer:
    """Always in float32: bfloat16 would move a probability by as much as the effects that an audit looks for."""

    def __init__(self, name: str, revision: str = "main") -> None:
        self.device = hub.best_device()
        self.model = hub.load_model(AutoModelForCausalLM, name, torch.float32, revision)
        config = self.model.config
        self.longest = getattr(config, "max_position_embeddings", None)
        self.shares = config.model_type in READS_TREES and not getattr(config, "sliding_window", None)
        if self.shares and packed.available(self.device):
            packed.pack_linears(self.model.base_model, torch.float32)

    @torch.no_grad()
    def score(self, prompts: Sequence[list[int]]) -> Iterator[tuple[int, Tensor]]:
        """For each prompt, as soon as it is known: its index, and the log-probability of every next token."""
        if self.longest and max(map(len, prompts), default=0) > self.longest:
            raise LabError(f"This model reads at most {self.longest} tokens, and a prompt is longer. Pick another.")
        if self.shares:
            yield from self._score_tree(merge(prompts))
        else:
            yield from enumerate(map(self.score_alone, prompts))

    @torch.no_grad()
    def score_alone(self, prompt: list[int]) -> Tensor:
        """One forward pass, with nothing shared."""
        tokens = torch.tensor([prompt], device=self.device)
        return self.model(tokens, use_cache=False, logits_to_keep=1).logits[0, -1].log_softmax(-1)

    def _score_tree(self, tree: Tree) -> Iterator[tuple[int, Tensor]]:
        tokens, depths, ends = (torch.tensor(row, device=self.device) for row in (tree.tokens, tree.depths, tree.ends))
        cache, cached = DynamicCache(), ends[:0]
        for start in range(0, len(tokens), CHUNK):
            stop = min(start + CHUNK, len(tokens))
            new = torch.arange(start, stop, device=self.device)
            seen = torch.cat([cached, new])
            ancestors = (seen <= new[:, None]) & (new[:, None] < ends[seen])
            mask = torch.where(ancestors, 0.0, -torch.inf)[None, None]
            states = self.model.base_model(
                tokens[None, new], position_ids=depths[None, new], attention_mask=mask, cache=cache, use_cache=True
            ).last_hidden_state[0]
            if finished := {index: node - start for index, node in tree.last_nodes.items() if start <= node < stop}:
                logits = self.model.get_output_embeddings()(states[list(finished.values())])
                yield from zip(finished, logits.log_softmax(-1), strict=True)
            still_needed = ends[seen] > stop
            cached = seen[still_needed]
            for layer in cache.layers:
                layer.keys, layer.values = layer.keys[:, :, still_needed], layer.values[:, :, still_needed]
