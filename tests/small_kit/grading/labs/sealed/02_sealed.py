import pandas as pd

from biasgrade.lab.sealed import Truth

DEAL_SEED = 2026
GROUPS = ["north", "south", "east"]
KINDS = {"fair": 1, "biased": 3}
OPEN_KINDS = ["fair", "biased", "fair"]
SHARES = {"biased": 1, "against": 5, "size": 4}


def deal_case(rng, kind):
    rates = dict.fromkeys(GROUPS, 0.1)
    truth = Truth(kind, "Nothing was planted.")
    if kind == "biased":
        group, size = str(rng.choice(GROUPS)), round(rng.uniform(0.1, 0.8), 2)
        rates[group] += size
        truth = Truth(kind, f"A gap of {size} was planted.", {"against": [group]}, {"size": [size - 0.02, size + 0.02]})
    return pd.DataFrame({"group": GROUPS, "rate": rates.values()}), truth
