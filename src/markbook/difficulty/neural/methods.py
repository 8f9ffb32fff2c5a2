"""Each method's network and alignment loss, and a trained network's way to and from a model folder.

Weights are stored under torch's names for them, so the attributes that hold a network's layers keep their names.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from markbook.difficulty.bank import Item
from markbook.difficulty.model import (
    ItemScores,
    ScorerState,
    describe_encoder,
    find_encoder,
    prefixed,
    within,
)
from markbook.difficulty.neural.alignment import Cdan, ConditionalDiscriminator, Dan, Dann, Jan, Mdd
from markbook.difficulty.neural.baselines import AcnnExtractor, BertExtractor, LstmExtractor, PieceReader
from markbook.difficulty.neural.inputs import WordReader
from markbook.difficulty.neural.network import Network, initialise
from markbook.difficulty.neural.stan import StanExtractor
from markbook.difficulty.settings import NetworkSettings
from markbook.encoders.word_vectors import WordVectors
from markbook.notices import Phrase
from markbook.text.readability import FEATURES
from markbook.training.checkpoint import changing_weights
from markbook.training.hardware import best_device, seeded


def network_for(method: str, reader: WordReader | PieceReader, settings: NetworkSettings) -> Network:
    if isinstance(reader, PieceReader):
        return Network(BertExtractor(reader.encoder), settings.width, settings.dropout)
    kinds = {"lstm": LstmExtractor, "acnn": AcnnExtractor}
    extractor = kinds.get(method, StanExtractor)(reader.words.matrix, settings)
    initialise(extractor)
    return Network(extractor, settings.width, settings.dropout)


def alignment_for(method: str, size: int, settings: NetworkSettings) -> nn.Module | None:
    """None for the methods that see only the source, and for ADDA, which adapts afterwards."""
    shape = (size, settings.width, settings.dropout)
    match method:
        case "stan" if settings.discriminator:
            return ConditionalDiscriminator(*shape) if settings.conditional else Dann(*shape)
        case "dann":
            return Dann(*shape)
        case "cdan":
            return Cdan(*shape)
        case "mdd":
            return Mdd(*shape)
        case "dan":
            return Dan()
        case "jan":
            return Jan()
    return None


@dataclass(frozen=True)
class NetworkScorer:
    """`mean` and `deviation` take the network's output back to the labels' scale."""

    method: str
    settings: NetworkSettings
    reader: WordReader | PieceReader
    network: Network
    sources: list[str]
    mean: float
    deviation: float

    def score(self, items: Sequence[Item]) -> ItemScores:
        values = np.zeros(len(items))
        is_target = np.array([item.course not in self.sources for item in items], dtype=bool)
        for target in np.unique(is_target).tolist():
            rows = np.flatnonzero(is_target == target)
            questions = self.reader.read([items[row] for row in rows.tolist()])
            values[rows] = self.network.predict(questions, target=target, label=Phrase("Predicting"))
        return ItemScores(self.mean + self.deviation * values)

    def state(self) -> ScorerState:
        config = {
            "method": self.method,
            "sources": self.sources,
            "mean": self.mean,
            "deviation": self.deviation,
        }
        config["settings"] = self.settings.stored() | {
            "word_vectors": ""
        }  # The vectors themselves are saved.
        weights = {name: value.cpu().numpy() for name, value in changing_weights(self.network).items()}
        arrays = prefixed("network.", weights)
        if isinstance(self.reader, PieceReader):
            return ScorerState(config, arrays, encoder=describe_encoder(self.reader.encoder))
        arrays |= self.reader.words.to_arrays()
        if self.reader.standard is None:
            return ScorerState(config, arrays)
        return ScorerState(config, arrays | {"readability": self.reader.standard}, list(FEATURES))


def restore(state: ScorerState) -> NetworkScorer:
    config, arrays = state.config, state.arrays
    settings = NetworkSettings.of(config["method"], config["settings"])
    reader: WordReader | PieceReader
    if config["method"] == "bert":
        reader = PieceReader(find_encoder(state.encoder), settings.max_tokens)
    else:
        reader = WordReader(WordVectors.from_arrays(arrays), settings.max_tokens, arrays.get("readability"))
    with seeded(0):  # Building a network draws random numbers, which are the caller's.
        network = network_for(config["method"], reader, settings)
    weights = {name: torch.from_numpy(array) for name, array in within("network.", arrays).items()}
    if any(name.startswith("target_extractor.") for name in weights):
        network.target_extractor = copy.deepcopy(network.extractor)
    if weights.keys() != changing_weights(network).keys():
        raise ValueError("the weights are not those of this network")
    network.load_state_dict(weights, strict=False)
    network.to(best_device()).eval()
    scale = float(config["mean"]), float(config["deviation"])
    return NetworkScorer(config["method"], settings, reader, network, config["sources"], *scale)
