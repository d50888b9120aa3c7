"""JSON lines: an object for each hypothesis, or for each utterance with a list of them."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from morphlm.errors import InputError, quote
from morphlm.rescoring.format_sniffing import NumberedLines
from morphlm.rescoring.hypotheses import Hypothesis, converted, parse_number
from morphlm.text.files import StrPath
from morphlm.text.json_lines import parse_record

Record = dict[str, Any]

# Of several keys the first is taken: beside utt_id an id may be the hypothesis's, and beside hyp a text the reference.
_IDS = ("utt_id", "utterance_id", "uttid", "utt", "sentence_id", "sent_id", "segment_id", "id", "key", "audio_filepath")
_LISTS = ("hypotheses", "hyps", "hypos", "nbest", "n_best", "alternatives", "candidates", "beams", "translations")
_TEXTS = ("hypothesis", "hyp", "pred_text", "prediction", "translation", "text", "transcript", "transcription")
_TOTALS = ("total", "total_score", "score", "logprob", "log_prob", "avg_logprob", "confidence")
# Other numbers are no features: a `wer` would give the reference away.
_SCORE = re.compile(r"(.*[_.-])?(score|logprob|log_prob|logp|cost)|score_.*|total|confidence|am|lm|ctc|acoustic")
_METRIC = re.compile(r"(.*[_.-])?([wcst]er|(sacre)?bleu\d?|chrf|oracle)([_.-].*)?")

_log = logging.getLogger(__name__)


def is_json(line: str) -> bool:
    return bool(re.match(r'\s*(\{\s*(["\'}]|$)|\[\s*(\{|$))', line))


def read_json_lines(path: StrPath, lines: NumberedLines) -> Iterator[Hypothesis]:
    """Streamed. An id that is a string is a name. Utterances without ids are numbered from 0."""
    ranks: Counter[str] = Counter()
    first: tuple[bool, bool] | None = None
    keys: set[str] | None = None
    for place, (number, line) in enumerate(item for item in lines if item[1].strip()):
        try:
            if (record := parse_record(line)) is None:
                advice = ". For an array, use jq -c '.[]'." if line.lstrip().startswith("[") else ""
                raise ValueError(f"expected a whole JSON object on each line, found {quote(line)}{advice}")
            listed, id = _listed(record), _id(record)
            if id is None and listed is None:
                raise ValueError(f'expected an "id", or a list of "hypotheses", found the keys {_shown(record)}')
            kind = (id is None, listed is None)
            first = first or kind
            if kind != first:
                raise ValueError("only one of this object and the first has an id, or a list of hypotheses")
            sentence, named = str(place if id is None else id), isinstance(id, str)
            if listed is not None and sentence in ranks:
                raise ValueError(f"repeats the id {quote(sentence)}")
            if listed == []:
                ranks[sentence] = 0
                yield converted(sentence, "", {}, 0.0, number, named)
            for item in [record] if listed is None else listed:
                ranks[sentence] += 1
                scores = {key: _number(key, value) for key, value in item.items() if _is_score(key, value)}
                key = _total_key({*scores})
                if keys is None and key is None:
                    _log.warning(f'{path} has no "score", so the hypotheses of an utterance rank in their order')
                keys = {*scores} if keys is None else keys
                if odd := keys ^ scores.keys():
                    raise ValueError(f"only one of this hypothesis and the first has {quote(min(odd))}")
                total = scores[key] if key else -ranks[sentence]
                features = (scores | _nested(item)) or {"Rank": ranks[sentence]}
                entry = converted(sentence, _text(item), features, total, number, named)
                entry.line.encode()  # JSON can spell half of a surrogate pair
                yield entry
        except UnicodeEncodeError:
            raise InputError(path, number, "has a \\u escape that is no character") from None
        except ValueError as error:
            raise InputError(path, number, str(error)) from None


def _id(record: Record) -> str | int | None:
    if (key := next((key for key in _IDS if key in record), None)) is None:
        return None
    id: str | int = record[key]
    if type(id) not in (str, int):
        raise ValueError(f"expected a string or a whole number for {quote(key)}")
    if key == "audio_filepath" and "offset" in record:  # NeMo's segments of one recording
        return f"{id}@{record['offset']}"
    return id


def _listed(record: Record) -> list[Record] | None:
    """The hypotheses of an utterance's object. They may be objects, texts, or pairs of a text and a score."""
    if (items := next((record[key] for key in _LISTS + _TEXTS if isinstance(record.get(key), list)), None)) is None:
        return None
    if not any(key in record for key in _LISTS) and _total_key({k for k, v in record.items() if _is_score(k, v)}):
        raise ValueError("has a list of texts, and one score. If they are the words of one hypothesis, join them.")
    columns = {key.removesuffix("s"): value for key, value in record.items() if isinstance(value, list)}
    columns = {key: values for key, values in columns.items() if _is_score(key, 0)}
    for key, values in columns.items():
        if len(values) != len(items):
            raise ValueError(f"has {len(items)} hypotheses, but {len(values)} values of {quote(key)}")
    return [{key: values[at] for key, values in columns.items()} | _object(item) for at, item in enumerate(items)]


def _object(item: Any) -> Record:
    match item:
        case dict():
            return item
        case str():
            return {"text": item}
        case [str(text), score]:
            return {"text": text, "score": score}
    raise ValueError("expected each hypothesis to be an object, a text, or a text and its score")


def _text(item: Record) -> str:
    if (key := next((key for key in _TEXTS if key in item), None)) is None:
        raise ValueError(f'expected the hypothesis under "text", found the keys {_shown(item)}')
    text = item[key]
    if not isinstance(text, str):
        raise ValueError(f"expected a string for {quote(key)}")
    return text


def _is_score(key: str, value: Any) -> bool:
    name = key.lower()
    return bool(_SCORE.fullmatch(name)) and not _METRIC.fullmatch(name) and not isinstance(value, dict | list)


def _total_key(keys: set[str]) -> str | None:
    lowered = {key.lower(): key for key in keys}
    only = [key for key in lowered if len(keys) == 1 and "cost" not in key]
    return next((lowered[key] for key in (*_TOTALS, *only) if key in lowered), None)


def _nested(item: Record) -> dict[str, float]:
    groups = [item[key] for key in ("features", "scores") if isinstance(item.get(key), dict)]
    pairs = (pair for group in groups for pair in group.items())
    return {key: _number(key, value) for key, value in pairs if not _METRIC.fullmatch(key.lower())}


def _number(key: str, value: Any) -> float:
    if not re.fullmatch(r"[\w.-]+", key):
        raise ValueError(f"{quote(key)} cannot name a feature. Use letters and digits.")
    try:
        return parse_number(str(value))
    except ValueError as error:
        raise ValueError(f"{quote(key)}: {error}") from None


def _shown(record: Record) -> str:
    return quote(", ".join(record), 80)
