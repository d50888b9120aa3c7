"""`wer`: the word errors of a recogniser's output."""

from pathlib import Path
from typing import Any

from morphlm.errors import InputError, MorphlmError
from morphlm.evaluation.word_errors import ListedWords, plain_words, word_errors
from morphlm.models.model import Model
from morphlm.rescoring.evaluation.recordings import Texts, is_subtitles, read_folder, read_table, references_of
from morphlm.rescoring.evaluation.references import by_line, by_name, have_ids
from morphlm.rescoring.evaluation.transcripts import Transcripts
from morphlm.rescoring.ids import require_ids
from morphlm.text.files import StrPath
from morphlm.text.subtitles import read_transcript
from morphlm.text.term_list import Terms, given_terms


def wer(
    hypotheses: StrPath,
    references: StrPath,
    *,
    terms: StrPath | Terms | None = None,
    lm: Model | StrPath | None = None,
    ids: bool | None = None,
    whole: bool = False,
    subset: bool = False,
) -> dict[str, Any]:
    """The word error rate of a file or a folder of transcripts, with its kinds of errors and its worst texts.

    `terms` is a file or a list, whose errors are counted apart. With the model `lm`, so are those of their other forms.
    `ids` says whether two files have lines with ids. With `whole`, each file is one text, whatever its lines.
    A recording that has a reference and no transcript is refused, unless the transcripts are a `subset`.
    """
    if lm is not None and terms is None:
        raise MorphlmError("a model only guesses the forms of terms here, so it needs a list of terms")
    listed = None
    if terms is not None:
        given = given_terms(terms)
        model = lm if lm is None or isinstance(lm, Model) else Model(lm)
        listed = ListedWords(given, model and model.with_terms(given))
    if whole:
        written, said = ({Path(hypotheses).stem: read_transcript(path)} for path in (hypotheses, references))
    else:
        written, said = _paired(hypotheses, references, ids, subset)
    if not any(map(plain_words, said.values())):
        raise InputError(references, None, "has no words to compare with")
    return word_errors(list(written.values()), [said[name] for name in written], list(written), listed)


def _paired(hypotheses: StrPath, references: StrPath, ids: bool | None, subset: bool) -> tuple[Texts, Texts]:
    """Each text, and its reference under the same name."""
    source: StrPath | Transcripts = references
    stem = Path(hypotheses).stem
    if Path(hypotheses).is_dir():
        written = read_folder(hypotheses)
    elif is_subtitles(hypotheses) or Path(hypotheses).suffix == ".json":
        written = {stem: read_transcript(hypotheses)}
    else:
        output = Transcripts.read(hypotheses)
        table = None if ids is False else read_table(output)
        if not (Path(references).is_dir() or is_subtitles(references)):
            source = Transcripts.read(references)
            if ids is False or not (table or read_table(source)):
                return _of_two_files(output, source, ids)
        if not table and (ids or output.has_names or output.has_numbers):
            table = {id: text for id, (_, text) in output.keyed().items()}
        written = table or {stem: " ".join(output.lines)}
    said = references_of(list(written), source, hypotheses, subset=subset)
    require_ids(references, said, written, hypotheses)
    return written, said


def _of_two_files(output: Transcripts, file: Transcripts, ids: bool | None) -> tuple[Texts, Texts]:
    if ids or (ids is None and have_ids(output, [file])):
        written = {id: text for id, (_, text) in output.keyed().items()}
        lines = by_name(file, list(written), output.path)
    else:
        written = {f"line {number}": line for number, line in enumerate(output.lines, 1)}
        while len(written) > len(file.lines) and not written[f"line {len(written)}"].strip():
            written.popitem()
        try:
            lines = by_line(file, len(written), output.path)
        except InputError as error:
            raise error.advising("If each file is the text of one recording, give --whole.") from None
    return written, dict(zip(written, lines, strict=True))
