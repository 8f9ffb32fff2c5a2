"""Which extractor and which alignment loss each method has."""

from torch import nn

from markbook.difficulty.neural.acnn import AcnnExtractor
from markbook.difficulty.neural.alignment.cdan import Cdan
from markbook.difficulty.neural.alignment.conditional import Conditional
from markbook.difficulty.neural.alignment.dan import Dan
from markbook.difficulty.neural.alignment.dann import Dann
from markbook.difficulty.neural.alignment.jan import Jan
from markbook.difficulty.neural.alignment.mdd import Mdd
from markbook.difficulty.neural.bert import BertExtractor, PieceReader
from markbook.difficulty.neural.extractor import StanExtractor
from markbook.difficulty.neural.inputs import WordReader
from markbook.difficulty.neural.lstm import LstmExtractor
from markbook.difficulty.neural.network import Network, initialise
from markbook.difficulty.settings import Settings


def network_for(method: str, reader: WordReader | PieceReader, settings: Settings) -> Network:
    if isinstance(reader, PieceReader):
        return Network(BertExtractor(reader.encoder), settings.width, settings.dropout)
    kinds = {"lstm": LstmExtractor, "acnn": AcnnExtractor}
    extractor = kinds.get(method, StanExtractor)(reader.words.matrix, settings)
    initialise(extractor)
    return Network(extractor, settings.width, settings.dropout)


def alignment_for(method: str, size: int, settings: Settings) -> nn.Module | None:
    """None for the methods that see only the source, and for ADDA, which adapts afterwards."""
    shape = (size, settings.width, settings.dropout)
    match method:
        case "stan" if settings.discriminator:
            return Conditional(*shape) if settings.conditional else Dann(*shape)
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
