"""The sizes of a GPT-NeoX, under the names that a checkpoint's config.json uses."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from ..nn.init import check_sizes

# Switches that a config.json may hold, each at the only position that is implemented here.
_FIXED = {
    "model_type": "gpt_neox",
    "hidden_act": "gelu",
    "attention_bias": True,
    "use_parallel_residual": True,
    "tie_word_embeddings": False,
    "rope_scaling": None,
    "rope_type": "default",
}
# transformers 5 writes the rotary settings under other names, inside "rope_parameters".
_RENAMED = {"partial_rotary_factor": "rotary_pct", "rope_theta": "rotary_emb_base"}


@dataclass(frozen=True)
class GPTNeoXConfig:
    """The defaults are Pythia-14M's. `rotary_pct` is the share of each head that is rotated."""

    vocab_size: int = 50_304
    hidden_size: int = 128
    num_hidden_layers: int = 6
    num_attention_heads: int = 4
    intermediate_size: int = 512
    rotary_pct: float = 0.25
    rotary_emb_base: float = 10_000.0
    layer_norm_eps: float = 1e-5

    def __post_init__(self) -> None:
        check_sizes(self, **{f.name: getattr(self, f.name) for f in fields(self) if f.type is int})
        if self.hidden_size % self.num_attention_heads:
            raise ValueError(
                f"GPTNeoXConfig: num_attention_heads={self.num_attention_heads} does not divide "
                f"hidden_size={self.hidden_size}"
            )
        if not 0 <= self.rotary_pct <= 1 or self.rotary_dim % 2:
            raise ValueError(
                f"GPTNeoXConfig: rotary_pct={self.rotary_pct} must pick an even number of a "
                f"head's {self.head_dim} features"
            )

    @property
    def head_dim(self) -> int:
        return self.hidden_size // self.num_attention_heads

    @property
    def rotary_dim(self) -> int:
        return int(self.head_dim * self.rotary_pct)

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        """From the contents of a config.json, provided that it describes this architecture."""
        settings = {**settings, **(settings.get("rope_parameters") or {})}
        for name, supported in _FIXED.items():
            if settings.get(name, supported) != supported:
                raise ValueError(f"{name} is {settings[name]!r}, but only {supported!r} works here")
        settings = {_RENAMED.get(name, name): value for name, value in settings.items()}
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})
