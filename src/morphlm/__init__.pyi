from .client.pull import pull as pull
from .errors import MorphlmError as MorphlmError
from .evaluation.comparison.compare import compare as compare
from .filtering.selection import filter_text as filter_text
from .integrations.ctc.decoder import CtcDecoder as CtcDecoder
from .integrations.plugins import build_plugin as build_plugin
from .models.kenlm_api import ARPALoadComplain as ARPALoadComplain
from .models.kenlm_api import Config as Config
from .models.kenlm_api import FullScoreReturn as FullScoreReturn
from .models.kenlm_api import LoadMethod as LoadMethod
from .models.kenlm_api import State as State
from .models.model import LanguageModel as LanguageModel
from .models.model import Model as Model
from .models.model import load as load
from .models.perplexity import Evaluation as Evaluation
from .models.prefixes.pieces import PieceModel as PieceModel
from .models.preparing import tokenize as tokenize
from .rescoring.evaluation.wer import wer as wer
from .shipping.exporting.export import export as export
from .shipping.shrinking.shrink import shrink as shrink
from .text.term_list import Term as Term
from .text.term_list import read_terms as read_terms
from .training.adapting.adapt import adapt as adapt
from .training.mixing import mix as mix
from .training.ngrams.train_kn import train_kn as train_kn
from .training.train import train as train

__version__: str
