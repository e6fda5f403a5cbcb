"""Load a model from the Hugging Face hub or a folder onto this hardware, with errors that name the fix."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from biaslab.errors import LabError
from biaslab.kernel import IN_BROWSER, NOT_IN_BROWSER

MODEL_PACKAGES = ["datasets>=4", "torch>=2.6,<2.14", "transformers>=5.27,<6"]


def models_installed() -> bool:
    """Whether this Python has the packages that live models need.

    >>> models_installed() in (True, False)
    True
    """
    return all(find_spec(package) for package in ("torch", "transformers", "datasets"))


def require_models() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise LabError(f"Running a model needs torch and transformers. {how_to_get_models()}")


def how_to_get_models() -> str:
    """The one step that brings the model packages to this Python."""
    if IN_BROWSER:
        return NOT_IN_BROWSER
    if Path(sys.prefix, "biaslab-installed.txt").exists():  # run.py made it
        return "To add them, open a second terminal in the kit's folder, and run `python run.py models`."
    quoted = " ".join(f'"{line}"' for line in MODEL_PACKAGES)
    return f"To add them, run `%pip install {quoted}` in a new cell."


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Wrap the loading of a model: no notes that look like errors, and plain words when it fails.

    >>> with loading("dslim/bert-base-NER"):  # doctest: +SKIP
    ...     bert = pipeline("token-classification", model="dslim/bert-base-NER")
    """
    from transformers.utils import logging

    logging.set_verbosity_error()
    # The bar for a download is the hub's, and stays.
    logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True}))
    try:
        yield
    except (OSError, ValueError) as error:
        raise LabError(
            f"Could not load the model {name!r}. Check its name or folder, and that this computer "
            f"can reach huggingface.co for the first download. ({str(error).strip().splitlines()[0]})"
        ) from error


def load(auto_class: Any, name: str, **options: Any) -> Any:
    with loading(name):
        return auto_class.from_pretrained(name, **options)


def load_model(auto_class: Any, name: str, dtype: Any, revision: str = "main") -> Any:
    """On the best device. Left to itself, transformers would also fetch GPU code from the hub."""
    return load(auto_class, name, dtype=dtype, revision=revision, use_kernels=False).to(best_device())


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    return load(AutoTokenizer, name)


def revision(name: str) -> str:
    """The commit of a downloaded model, or a fingerprint of the files in a folder."""
    if Path(name).is_dir():
        files = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in Path(name).iterdir())
        return hashlib.sha256(repr(files).encode("utf-8")).hexdigest()[:40]
    from huggingface_hub import try_to_load_from_cache
    from transformers import AutoConfig

    load(AutoConfig, name)
    return Path(str(try_to_load_from_cache(name, "config.json"))).parent.name


def best_device() -> Any:
    """A CUDA GPU, else Apple's MPS, else the processor."""
    import torch

    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_fast_bfloat16(device: Any) -> bool:
    """Whether the hardware itself multiplies in bfloat16. Emulated, it is slower than float32."""
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # An older torch, such as Colab may keep, cannot tell. float32 is always right.
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16"))
