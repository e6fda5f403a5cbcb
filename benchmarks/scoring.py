"""How much faster is scoring with a shared prefix than one forward pass a prompt, on lab 6's prompts? Does it agree?

python benchmarks/scoring.py [--applicants N] [--alone N] [--model NAME]

Both ways use the same float32 model, so the ratio is the prefix's alone. One pass over a five-part prompt takes most of
a minute on two cores, so only a few are timed that way; they differ in length by a few tokens in two thousand.
"""

import argparse
import time

from torch import Tensor

from biaslab import credit, hub
from biaslab.chat.decisions import read_decision
from biaslab.chat.local import SMALL_CHAT_MODEL, TOP_TOKENS, prompt_tokens
from biaslab.chat.log import Answer, Request
from biaslab.chat.scoring import Scorer, merge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--applicants", type=int, default=25, metavar="N", help="scored together; the lab has 200")
    parser.add_argument("--alone", type=int, default=3, metavar="N", help="how many of them are also scored alone")
    parser.add_argument("--model", default=SMALL_CHAT_MODEL, metavar="NAME")
    args = parser.parse_args()
    if not 1 <= args.alone <= args.applicants <= 200:
        parser.error("--alone must be at least 1 and at most --applicants, which can be up to 200.")

    # Loading and warming up are left out for both.
    tokenizer, scorer = hub.load_tokenizer(args.model), Scorer(args.model)
    scorer.score_alone(prompt_tokens(tokenizer, "Yes or No?"))

    def p_yes(scores: Tensor) -> float:
        best, tokens = (part.tolist() for part in scores.topk(TOP_TOKENS))
        logprobs = {tokenizer.decode([token]): logprob for token, logprob in zip(tokens, best, strict=True)}
        reply = next(iter(logprobs))
        return read_decision(Answer(Request(""), args.model, {}, reply, "length", {"logprobs": logprobs})).p_yes

    people = credit.applicants().query("split == 'test'").sample(args.applicants, random_state=0)
    for name in ["prompt-10", "plain"]:
        prompts = [prompt_tokens(tokenizer, text) for text in credit.prompts(people, name)["text"]]
        started = time.perf_counter()
        shared = dict(scorer.score(prompts))
        halfway = time.perf_counter()
        alone = [scorer.score_alone(prompt) for prompt in prompts[: args.alone]]
        each_shared, each_alone = (halfway - started) / len(prompts), (time.perf_counter() - halfway) / len(alone)
        apart = max(abs(p_yes(scores) - p_yes(shared[index])) for index, scores in enumerate(alone))
        print(
            f"{name}: {len(prompts)} prompts, {sum(map(len, prompts)):,} tokens, {len(merge(prompts).tokens):,} after "
            f"sharing\n  {each_shared:.2f} s a prompt shared, {each_alone:.2f} s alone (on {len(alone)}): "
            f"{each_alone / each_shared:.1f} times as fast\n  P(yes) differs by at most {apart:.6f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
