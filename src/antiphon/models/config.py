"""What a model folder's config.json holds. Reading it needs no PyTorch."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Discriminator, Field, PositiveInt, Tag, model_validator

from antiphon.codec.constants import CODEBOOKS
from antiphon.schema import Schema

FORMAT_VERSION = 1
MAX_TOP_K = 512


class Sampling(Schema):
    """A temperature of 0 always takes the likeliest token."""

    temperature: float = Field(0.8, ge=0, le=10)
    top_k: int = Field(250, ge=1, le=MAX_TOP_K)
    text_temperature: float = Field(0.7, ge=0, le=10)
    text_top_k: int = Field(25, ge=1, le=MAX_TOP_K)

    def by_stream(self, streams: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Temperature and top-k for the codebooks, then the text."""
        is_audio = np.arange(streams) < CODEBOOKS
        temperature = np.where(is_audio, self.temperature, self.text_temperature)
        top_k = np.where(is_audio, self.top_k, self.text_top_k)
        return temperature.astype(np.float32), top_k.astype(np.int64)


class SpotterConfig(Schema):
    """Convolutions and running maxima in front of the ear's Mamba-2 blocks."""

    convolutions: int = Field(4, ge=1, le=64)
    detectors: int = Field(384, ge=1)
    shortest_window: int = Field(6, ge=2)  # frames; each later window is twice as long
    windows: int = Field(4, ge=1, le=8)


class EarConfig(Schema):
    width: int = Field(512, gt=0, multiple_of=32)
    blocks: int = Field(6, ge=0, le=256)
    d_state: int = Field(64, gt=0)
    input: Literal["codes", "features"] = "codes"
    trainable: bool = False
    spotter: SpotterConfig | None = None
    # How many questions it can name to the tower. Training sets any number but 0 to its data's.
    names: int = Field(0, ge=0)
    latches: int = Field(0, ge=0)  # values that it can hold for as long as a call lasts
    slots: tuple[PositiveInt, ...] = ()  # how many values each has, of those it holds for the tower


class TowerConfig(Schema):
    width: int = Field(768, gt=0, multiple_of=32)
    layout: str = Field("MMCMMCMCMC", pattern="^[MC]{1,256}$")  # Mamba-2 and cross-attention
    d_state: int = Field(128, gt=0)
    heads: int = Field(12, gt=0)
    window: int = Field(512, gt=0, le=100_000)  # frames
    hidden: int = Field(2048, gt=0)
    add_ear: bool = False  # add the ear's state to the input at every frame


class DepthConfig(Schema):
    width: int = Field(512, gt=0)
    blocks: int = Field(4, ge=1, le=256)
    heads: int = Field(8, gt=0)
    hidden: int = Field(2048, gt=0)


class DauysConfig(Schema):
    """The defaults are Dauys v0.2."""

    family: Literal["dauys"] = "dauys"
    embedding: int = Field(256, gt=0)
    ear: EarConfig = EarConfig()
    tower: TowerConfig = TowerConfig()
    depth: DepthConfig = DepthConfig()

    @model_validator(mode="after")
    def _heads_divide_widths(self) -> Self:
        if self.tower.width % (2 * self.tower.heads) or self.depth.width % self.depth.heads:
            raise ValueError("each width must be an even multiple of its number of heads")
        return self

    @property
    def streams(self) -> int:
        """Tokens made each frame."""
        return CODEBOOKS


class LoraConfig(Schema):
    rank: int = Field(128, ge=1, le=65_536)
    scaling: float = Field(2.0, gt=0)  # as in Kyutai's code, not divided by the rank


class MoshiConfig(Schema):
    """The defaults are Moshiko."""

    family: Literal["moshi"] = "moshi"
    width: int = Field(4096, gt=0, le=1_000_000)
    blocks: int = Field(32, ge=1, le=256)
    heads: int = Field(32, gt=0)
    hidden: int = Field(11_264, gt=0, le=1_000_000)
    context: int = Field(3000, gt=0, le=100_000)  # frames
    rotary_base: float = Field(10_000.0, gt=1)
    depth: DepthConfig = DepthConfig(width=1024, blocks=6, heads=16, hidden=2816)
    pieces: int = Field(32_000, gt=0, le=10_000_000)  # of text
    new_pieces: int = Field(0, ge=0)  # the last ones, added by `vocab extend`
    pad: int = Field(3, ge=0)
    end_of_pad: int = Field(0, ge=0)
    lora: LoraConfig | None = None

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        if self.width % (2 * self.heads) or self.depth.width % self.depth.heads:
            raise ValueError("each width must be an even multiple of its number of heads")
        if max(self.new_pieces, self.pad, self.end_of_pad) >= self.pieces:
            raise ValueError("new_pieces, pad and end_of_pad must be less than pieces")
        return self

    @property
    def streams(self) -> int:
        """Tokens made each frame: the codebooks, then text."""
        return CODEBOOKS + 1


def _family(network: Any) -> str:
    named = network.get("family") if isinstance(network, dict) else getattr(network, "family", None)
    return str(named or "dauys")


NetworkConfig = Annotated[
    Annotated[DauysConfig, Tag("dauys")] | Annotated[MoshiConfig, Tag("moshi")],
    Discriminator(_family),
]


class Base(Schema):
    """The model that an adapter changes."""

    model: str  # a folder or a repository
    weights: str  # their hash


class ModelConfig(Schema):
    format_version: int = FORMAT_VERSION
    network: NetworkConfig
    sampling: Sampling = Sampling()
    codec: str | None = None  # fingerprint of the codec it was trained with
    prompts: dict[str, list[str]] = {}  # things to ask, by topic
    base: Base | None = None

    @model_validator(mode="after")
    def _only_adapters_have_a_base(self) -> Self:
        if self.base and not (isinstance(self.network, MoshiConfig) and self.network.lora):
            raise ValueError("only a network with `lora` has a base")
        return self


_SMALL_TOWER = TowerConfig(width=256, layout="MMCM", d_state=32, heads=4, window=64, hidden=512)
_SMALL_DEPTH = DepthConfig(width=192, blocks=1, heads=3, hidden=512)

PRESETS: dict[str, NetworkConfig] = {
    "dauys-v0.2": DauysConfig(),
    "dauys-small": DauysConfig(
        embedding=64,
        ear=EarConfig(width=256, blocks=3, d_state=32),
        tower=_SMALL_TOWER,
        depth=_SMALL_DEPTH,
    ),
    "dauys-listener": DauysConfig(
        embedding=64,
        ear=EarConfig(
            width=256,
            blocks=1,
            d_state=32,
            input="features",
            trainable=True,
            spotter=SpotterConfig(detectors=512, windows=5),
            names=1,
            latches=32,
        ),
        tower=_SMALL_TOWER.model_copy(update={"layout": "MMM", "add_ear": True}),
        depth=_SMALL_DEPTH,
    ),
    "dauys-tiny": DauysConfig(
        embedding=16,
        ear=EarConfig(width=32, blocks=1, d_state=8),
        tower=TowerConfig(width=64, layout="MC", d_state=8, heads=2, window=16, hidden=64),
        depth=DepthConfig(width=32, blocks=1, heads=2, hidden=64),
    ),
    # A new Moshi takes its number of pieces from its tokenizer.
    "moshi-7b": MoshiConfig(),
    "moshi-300m": MoshiConfig(
        width=1024,
        blocks=14,
        heads=8,
        hidden=2816,
        depth=DepthConfig(width=256, blocks=3, heads=4, hidden=704),
    ),
    "moshi-small": MoshiConfig(
        width=128,
        blocks=3,
        heads=4,
        hidden=384,
        context=250,
        depth=DepthConfig(width=64, blocks=1, heads=2, hidden=128),
    ),
    "moshi-tiny": MoshiConfig(
        width=64,
        blocks=2,
        heads=2,
        hidden=128,
        context=64,
        depth=DepthConfig(width=32, blocks=1, heads=2, hidden=64),
    ),
}
