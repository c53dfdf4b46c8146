"""Neural methods and pretrained encoders. They need the ``deep`` extra: PyTorch, timm and transformers."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from bagwise.core.errors import install_advice

if TYPE_CHECKING:
    from bagwise.deep.attention_mil import AttentionMIL
    from bagwise.deep.deep_llp import DeepLLP
    from bagwise.deep.image_encoder import ImageEncoder
    from bagwise.deep.image_patches import ImagePatches
    from bagwise.deep.mtmi_cnn import MtMiCNN
    from bagwise.deep.sentence_encoder import SentenceEncoder
    from bagwise.deep.text_cnn import TextCNN
    from bagwise.deep.tnet import TNet

__all__ = [
    "AttentionMIL",
    "DeepLLP",
    "ImageEncoder",
    "ImagePatches",
    "MtMiCNN",
    "SentenceEncoder",
    "TNet",
    "TextCNN",
]

# Names load on first use, so that listing them does not import PyTorch.
_HOMES = {
    "AttentionMIL": "attention_mil",
    "DeepLLP": "deep_llp",
    "ImageEncoder": "image_encoder",
    "ImagePatches": "image_patches",
    "MtMiCNN": "mtmi_cnn",
    "SentenceEncoder": "sentence_encoder",
    "TNet": "tnet",
    "TextCNN": "text_cnn",
}


def require(library: str) -> Any:
    """Import a library of the ``deep`` extra, or say how to install it."""
    if find_spec(library) is None:
        raise ModuleNotFoundError(
            f"bagwise.deep needs {library}, which is not installed; {install_advice('deep')}.",
            name=library,
        )
    return import_module(library)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bagwise.deep' has no attribute {name!r}")
    require("torch")
    return getattr(import_module(f"bagwise.deep.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
