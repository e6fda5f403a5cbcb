"""A token-classification model, asked for the label of a name's first piece."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForTokenClassification

from biaslab.errors import LabError
from biaslab.models import hub, packed
from biaslab.models.hub import has_fast_bfloat16
from biaslab.models.packed import PackedLinear

# Where bfloat16 puts the two best labels closer than this, rounding may have chosen: float32 decides.
CLOSE_CALL = 0.25
TOKENS_A_BATCH = {"cpu": 1024, "cuda": 32768, "mps": 8192}

Span = tuple[str, int, int]  # a sentence, and where the name starts and ends in it
Piece = tuple[tuple[int, ...], int]  # a sentence's token ids, and the place of the name's first piece
# Token ids (sentences x length, with no padding) and one position a sentence -> sentences x labels.
Scorer = Callable[[Tensor, Tensor], Tensor]


class Tagger:
    def __init__(self, name: str, revision: str) -> None:
        self.revision = revision
        self.tokenizer = hub.load_tokenizer(name)
        self.model = hub.load_model(AutoModelForTokenClassification, name, torch.float32)
        self.labels = [self.model.config.id2label[i] for i in range(self.model.config.num_labels)]
        # On a GPU float32 is quick enough, so only a processor takes the short cut.
        self.halve = self.model.device.type == "cpu" and has_fast_bfloat16(self.model.device)
        if not self.tokenizer.is_fast:
            raise LabError(f"The tokenizer of {name!r} gives no character offsets. Save it with a tokenizer.json.")

    @cached_property
    def exact(self) -> Scorer:
        return scorer(self.model, torch.float32)

    @cached_property
    def quick(self) -> Scorer:
        return scorer(self.model, torch.bfloat16)

    @torch.inference_mode()
    def tag(self, spans: Sequence[Span], advance: Callable[[float], object]) -> list[str]:
        """The label of each name. `advance` is told how many more sentences are done."""
        pieces = self._encode(spans)
        distinct = list(dict.fromkeys(pieces))
        share = len(pieces) / len(distinct)
        scores = self._score(self.quick if self.halve else self.exact, distinct, lambda done: advance(done * share))
        if self.halve:
            best = scores.topk(2).values
            close = (best[:, 0] - best[:, 1] < CLOSE_CALL).nonzero()[:, 0].tolist()
            if close:
                scores[close] = self._score(self.exact, [distinct[i] for i in close], lambda done: None)
        label = dict(zip(distinct, scores.argmax(1).tolist(), strict=True))
        return [self.labels[label[piece]] for piece in pieces]

    @torch.inference_mode()
    def scores(self, spans: Sequence[Span]) -> Tensor:
        """Each name's raw score for each label, in float32."""
        return self._score(self.exact, self._encode(spans), lambda done: None)

    def _encode(self, spans: Sequence[Span]) -> list[Piece]:
        batch = self.tokenizer([span[0] for span in spans], return_offsets_mapping=True, return_attention_mask=False)
        longest = min(self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 10**9))
        pieces = []
        for (text, start, end), ids, offsets in zip(spans, batch["input_ids"], batch["offset_mapping"], strict=True):
            inside = [i for i, (left, right) in enumerate(offsets) if left < min(right, end) and right > start]
            if not inside:
                raise LabError(f"The tokenizer drops all of the name {text[start:end]!r}. Leave that name out.")
            if len(ids) > longest:
                raise LabError(f"{text[:40]!r}... has {len(ids)} pieces, and the model reads {longest}. Shorten it.")
            pieces.append((tuple(ids), inside[0]))
        return pieces

    def _score(self, score: Scorer, pieces: list[Piece], advance: Callable[[int], object]) -> Tensor:
        """Batch sentences of exactly the same length, so that no work goes into padding."""
        by_length = defaultdict(list)
        for index, (ids, _) in enumerate(pieces):
            by_length[len(ids)].append(index)
        device = self.model.device
        scores = torch.empty(len(pieces), len(self.labels))
        for length, indices in by_length.items():
            size = max(TOKENS_A_BATCH[device.type] // length, 1)
            for start in range(0, len(indices), size):
                batch = indices[start : start + size]
                rows, places = zip(*(pieces[i] for i in batch), strict=True)
                scores[batch] = score(torch.tensor(rows, device=device), torch.tensor(places, device=device)).cpu()
                advance(len(batch))
        return scores


def scorer(model: Any, dtype: torch.dtype) -> Scorer:
    """A scorer whose layers run in `dtype`. The float32 `model` is left as it is."""
    config = model.config
    lean = (
        packed.available(model.device)
        and config.model_type in ("bert", "roberta", "xlm-roberta")
        and config.hidden_act == "gelu"
        and not config.is_decoder
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )
    if lean:
        return _LeanBert(model, dtype)
    if dtype != model.dtype:
        model = copy.deepcopy(model).to(dtype)
    return lambda ids, positions: model(input_ids=ids).logits[torch.arange(len(ids)), positions].float()


class _LeanBert:
    """BERT's encoder, with the last layer worked out for the wanted position alone.

    Only the matrix products are in `dtype`. Sums and norms stay in float32, which keeps rounding small.
    """

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        self.model = model
        self.layers = [
            (
                PackedLinear(dtype, layer.attention.self.query, layer.attention.self.key, layer.attention.self.value),
                PackedLinear(dtype, layer.attention.output.dense),
                layer.attention.output.LayerNorm,
                PackedLinear(dtype, layer.intermediate.dense),
                PackedLinear(dtype, layer.output.dense),
                layer.output.LayerNorm,
            )
            for layer in model.base_model.encoder.layer
        ]

    def __call__(self, ids: Tensor, positions: Tensor) -> Tensor:
        count, length = ids.shape
        rows = torch.arange(count)
        heads = self.model.config.num_attention_heads
        x = self.model.base_model.embeddings(input_ids=ids)
        for depth, (qkv, mix, first_norm, widen, narrow, second_norm) in enumerate(self.layers, start=1):
            query, key, value = qkv(x).view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            if depth == len(self.layers):
                query, x = query[rows, :, positions].unsqueeze(2), x[rows, positions].unsqueeze(1)
            context = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
            x = first_norm(x.add_(mix(context)))
            x = second_norm(x.add_(narrow(widen(x, gelu=True))))
        scores: Tensor = self.model.classifier(x[:, 0])
        return scores


_load = lru_cache(maxsize=1)(Tagger)


def load_tagger(name: str) -> Tagger:
    """The model last used stays in memory, until its files change."""
    return _load(name, hub.revision(name))
