"""Opens a recogniser of Hugging Face's, by its name or its folder."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers

from morphlm.errors import MorphlmError, quote
from morphlm.models.model import Model
from morphlm.transcribing.audio import RATE
from morphlm.transcribing.ctc import CtcRecogniser
from morphlm.transcribing.recogniser import Recogniser
from morphlm.transcribing.whisper import WhisperRecogniser

_WHISPERS = re.compile(r"(?:whisper-)?((?:tiny|base|small|medium)(?:\.en)?|large(?:-v\d)?(?:-turbo)?)")


def load_recogniser(name: str, model: Model | None, language: str | None, lm_language: str | None) -> Recogniser:
    if (size := _WHISPERS.fullmatch(name)) and not Path(name).is_dir():
        name = f"openai/whisper-{size[1]}"
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        is_whisper = config.model_type == "whisper"
        if not (is_whisper or any(each.endswith("ForCTC") for each in config.architectures or ())):
            raise MorphlmError(f"the recogniser {quote(name, 200)} is neither Whisper nor a CTC model")
        extractor = transformers.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        kind = transformers.WhisperForConditionalGeneration if is_whisper else transformers.AutoModelForCTC
        device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", torch.float32)
        network = kind.from_pretrained(name, dtype=dtype).to(device).eval().requires_grad_(False)
    if extractor.sampling_rate != RATE:
        raise MorphlmError(f"the recogniser takes {extractor.sampling_rate} samples a second, and must take {RATE}")
    if is_whisper:
        return WhisperRecogniser(network, extractor, tokenizer, model, language, lm_language)
    return CtcRecogniser(network, extractor, tokenizer, model)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Without the library's own reports. Each library under it has exceptions of its own."""
    logging = transformers.logging
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if Path(name).is_dir() or not sys.stderr.isatty():  # else a download shows
        logging.disable_progress_bar()
    try:
        yield
    except (MorphlmError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300]
        advice = "It must be a model for transformers, by its name on Hugging Face or its folder."
        raise MorphlmError(
            f"the recogniser {quote(name, 200)} cannot be loaded: {cause.rstrip('.')}. {advice}"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()
