"""Opening Hugging Face models. What cannot work is refused in one message."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from argscore.core.errors import InputError, quoted, some_of
from argscore.encoders.config import EncoderConfig

# On a GPU, transformers would swap layers for kernels that it downloads, and a Kaggle kernel has no network.
OWN_LAYERS = {"use_kernels": False}
DISK_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space on that disk"),
    **dict.fromkeys((errno.EACCES, errno.EROFS), "Allow access to it"),
}
HTTP_REMEDIES = {
    401: "The name is wrong, or the model needs a valid token. Check the name, and HF_TOKEN or `hf auth login`",
    403: "Access is forbidden, by the model's terms or by a proxy or firewall. Ask for access",
    404: "It has no such model or file. Check the name, and HF_ENDPOINT",
    429: "It has had too many requests from here. Wait some minutes, or set HF_TOKEN",
}


@contextmanager
def loading_model(name: str) -> Iterator[None]:
    """Turn a failure to fetch or open a Hugging Face model into one message."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    # It would report the layers that we cut off and the heads that we add. `load_model` checks the rest.
    logging.set_verbosity_error()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the hub's client lets the errors of its HTTP library through
        if failure := download_failure(error):
            raise InputError(f"Cannot load the model {quoted(name, 200)}. {failure}") from None
        if not isinstance(error, OSError | ValueError | RuntimeError | ImportError | SafetensorError):
            raise
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the model {quoted(name, 200)} ({reason}). "
            "Give a Hugging Face name that this machine can download, or a local folder."
        ) from None


def download_failure(error: BaseException) -> str | None:
    """Say why a download failed and what to do. The libraries wrap most causes in advice to check the connection."""
    from huggingface_hub.constants import ENDPOINT, HF_HUB_CACHE, HF_HUB_OFFLINE

    causes = [error]
    while (inner := causes[-1].__cause__ or causes[-1].__context__) and inner not in causes:
        causes.append(inner)
    for cause in causes:
        # The downloader of large files is written in Rust, and gives its causes only in words.
        system = re.search(r"\(os error (\d+)\)", str(cause))
        if (code := int(system[1]) if system else getattr(cause, "errno", None)) in DISK_REMEDIES:
            where = getattr(cause, "filename", None) or HF_HUB_CACHE
            return f"{where}: {os.strerror(code)}. {DISK_REMEDIES[code]}, or set HF_HOME to another folder."
    for cause in causes:
        said = re.search(r"HTTP status \w+ error \((\d{3})|^([45]\d\d) [A-Z]", str(cause))
        response = getattr(cause, "response", None)
        if (status := getattr(response, "status_code", int(said[1] or said[2]) if said else 0)) >= 400:
            remedy = HTTP_REMEDIES.get(status, "The server is failing; try again later" if status >= 500 else "")
            return f"{ENDPOINT} answered with HTTP {status}. {remedy or 'Check HF_ENDPOINT and any proxy'}."
    kinds = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
    if "OfflineMode" in kinds or ("LocalEntryNotFound" in kinds and HF_HUB_OFFLINE):
        return "It is not on this computer, and HF_HUB_OFFLINE forbids downloads. Unset that once."
    if re.search("Connect|Timeout|Transport|gaierror", kinds):
        return f"The connection to {ENDPOINT} failed ({causes[-1]}). Connect to the internet, and try again."
    return None


def open_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    with loading_model(name):
        return AutoTokenizer.from_pretrained(name)


def load_model(kind: Any, name: str, config: Any = None, **options: Any) -> Any:
    """Load with a class such as `AutoModel`, in fp32. A head may be new, but no weight of the encoder."""
    with loading_model(name):
        model, report = kind.from_pretrained(name, config=config, output_loading_info=True, **OWN_LAYERS, **options)
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    if missing := sorted(key for key in report["missing_keys"] if key.startswith(prefix) and "pooler." not in key):
        raise InputError(
            f"The weights of {quoted(name, 200)} lack {len(missing)} of the encoder's tensors ({some_of(missing, 2)}), "
            "which would be left random. Save the encoder itself with save_pretrained, not a model that wraps it."
        )
    return model.float()


def empty_encoder(folder: Path) -> Any:
    """Return an untrained encoder of the shape stored there."""
    from transformers import AutoConfig, AutoModel

    with loading_model(str(folder)):
        return AutoModel.from_config(AutoConfig.from_pretrained(folder), **_attention()).float()


def _attention() -> dict[str, str]:
    """In bf16 on a CPU, torch's fused attention takes twice as long as two plain matrix products."""
    from argscore.training.devices import device_type, precision

    return {"attn_implementation": "eager"} if (device_type(), precision()) == ("cpu", "bf16") else {}


def architecture(settings: EncoderConfig, dropout: float = 0.0) -> Any:
    """Return the encoder's own config with our depth and dropout. Settings that it cannot meet are refused."""
    from transformers import AutoConfig

    with loading_model(settings.encoder):
        config = AutoConfig.from_pretrained(settings.encoder)
    if config.is_encoder_decoder or not hasattr(config, "num_hidden_layers"):
        raise InputError(f"{settings.encoder} is a {config.model_type} model. Name a plain encoder, such as RoBERTa.")
    tokenizer = open_tokenizer(settings.encoder)
    if not getattr(tokenizer, "is_fast", False):
        raise InputError(
            f"The tokenizer of {settings.encoder} does not say where each token lies in the text, so elements "
            "cannot be pooled. Name an encoder that has a tokenizer.json."
        )
    depth = config.num_hidden_layers
    positions = getattr(config, "max_position_embeddings", settings.window)
    # An encoder with only relative positions, such as DeBERTa, reads any length.
    is_bounded = getattr(config, "position_biased_input", True)
    longest = min(positions, tokenizer.model_max_length) if is_bounded else settings.window
    for key, value, most in (("layers", settings.layers or depth, depth), ("window", settings.window, longest)):
        if value > most:
            raise InputError(f"{key} is {value}, but with {settings.encoder} it can be at most {most}.")
    for key, value in config.to_dict().items():
        if "dropout" in key and isinstance(value, float):
            setattr(config, key, dropout)
        elif key in ("layer_types", "attention_window") and isinstance(value, list):
            setattr(config, key, value[: settings.layers])
    config.num_hidden_layers = settings.layers or depth
    return config


def load_encoder(settings: EncoderConfig, dropout: float = 0.0, kind: Any = None) -> Any:
    from transformers import AutoModel

    return load_model(kind or AutoModel, settings.encoder, architecture(settings, dropout), **_attention())


@contextmanager
def trying_encoder(settings: EncoderConfig) -> Iterator[None]:
    """Refuse an architecture that fails a trial pass. There are hundreds, and they fail in every way."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{settings.encoder} cannot read a window of {settings.window} tokens ({type(error).__name__}: {reason}). "
            "Lower the window, or name another encoder."
        ) from None
