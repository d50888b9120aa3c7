"""The texts of recordings, as corpora have them: in a folder, a table, a manifest, or lines with or without ids."""

import csv
import json
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from morphlm.errors import InputError, name_of, quote
from morphlm.rescoring.evaluation.references import by_line
from morphlm.rescoring.evaluation.transcripts import Transcripts
from morphlm.rescoring.ids import require_ids
from morphlm.text.files import MAX_LINE_BYTES, StrPath
from morphlm.text.recording_names import RecordingName, files_in
from morphlm.text.subtitles import TRANSCRIPT_ENDINGS, read_transcript

Texts = dict[str, str]  # by the name of the recording
Row = tuple[int, str, str]  # the number of a line, a name and a text

_SEPARATORS = "\t|;,"
# The names of columns, best first.
_NAME_COLUMNS = r"(audio|wav)?_?(file)?_?(path|name)", r"audio|wav|file|recording", r"(utt\w*)?id|utt\w*|key"
_TEXT_COLUMNS = r"text|sentence|transcript(ion)?|ref(erence)?|hyp(othesis)?|words|wrd", r"\w+_(text|transcript\w*)"

_log = logging.getLogger(__name__)


def read_folder(folder: StrPath) -> Texts:
    """A file for each recording. Of one that is there in several formats, the newest is read."""
    paths = files_in(Path(folder), TRANSCRIPT_ENDINGS)
    if not paths:
        raise InputError(folder, None, f"has no transcripts, whose names end in {', '.join(TRANSCRIPT_ENDINGS)}")
    formats: dict[str, list[Path]] = {}
    for path in paths:
        formats.setdefault(path.relative_to(folder).with_suffix("").as_posix(), []).append(path)
    return {name: read_transcript(max(each, key=lambda path: path.stat().st_mtime)) for name, each in formats.items()}


def read_table(file: Transcripts) -> Texts | None:
    """None unless its look shows that it names recordings: by JSON's keys, a header, or the names of audio files."""
    rows = _of_manifest(file)
    for separator in _SEPARATORS:
        rows = rows or _under_header(file, separator)
    for separator in f"{_SEPARATORS} ":
        pairs = [] if rows else _of_two_columns(file, separator)
        if 2 * sum(_is_file_name(name, separator) for _, name, _ in pairs) > len(pairs):
            rows = pairs
    return _by_name(file.path, rows) if rows else None


def references_of(
    names: Sequence[str], references: StrPath | Transcripts, source: StrPath, *, subset: bool, is_in_order: bool = False
) -> Texts:
    """The references that these recordings have. Plain lines follow `names` if that `is_in_order`, and else the ABC.

    References of other recordings are refused, unless the names are a `subset`.
    """
    if not isinstance(references, Transcripts):
        if Path(references).is_dir():
            return _matched(names, read_folder(references), references, source, subset)
        if len(names) == 1 and is_subtitles(references):
            return {names[0]: read_transcript(references)}
        references = Transcripts.read(references)
    file = references
    if texts := read_table(file) or _with_ids_among(names, file):
        return _matched(names, texts, file.path, source, subset)
    if len(names) == 1:
        return {names[0]: " ".join(file.lines)}
    if not is_in_order and sorted(names) != sorted(names, key=_as_people_sort):
        reason = f"has no ids, and the names in {name_of(source)} can be sorted in two ways"
        raise InputError(file.path, None, f"{reason}. Start each line with the name of its recording.")
    names = names if is_in_order else sorted(names)
    try:
        lines = by_line(file, len(names), source)
    except InputError as error:
        raise error.advising(
            f"Start each line with the name of its recording, such as {quote(names[0], 200)}."
        ) from None
    _log.info(f"{name_of(file.path)} has no ids, so its first line is taken for {names[0]}, and so on")
    return dict(zip(names, lines, strict=True))


def is_subtitles(path: StrPath) -> bool:
    return Path(path).suffix.lower() in (".srt", ".vtt")


def _matched(names: Sequence[str], texts: Texts, path: StrPath, source: StrPath, subset: bool) -> Texts:
    ids = _ids_of(names, texts)
    if not ids:
        require_ids(path, (), names, source)
    owners: dict[str, str] = {}
    for name, [id, *others] in ids.items():
        if others:
            raise InputError(path, None, f"both {quote(id, 200)} and {quote(others[0], 200)} may be {quote(name, 200)}")
        owner = owners.setdefault(id, name)
        if RecordingName.of(owner).folders != RecordingName.of(name).folders:
            raise InputError(path, None, f"{quote(id, 200)} may be {quote(owner, 200)} or {quote(name, 200)}")
    if not subset and (spare := [id for id in texts if id not in owners]):
        lacking = f"{len(spare):,} recordings that {name_of(source)} lacks, such as {quote(spare[0], 200)}"
        raise InputError(path, None, f"has {lacking}. To leave them uncounted, give --subset.")
    return {name: texts[id] for name, [id] in ids.items()}


def _ids_of(names: Iterable[str], ids: Collection[str]) -> dict[str, list[str]]:
    """For each name that has any, the ids that may mean it."""
    by_stem: dict[str, dict[str, RecordingName]] = {}
    for id in ids:
        parsed = RecordingName.of(id)
        by_stem.setdefault(parsed.stem, {})[id] = parsed
    found = {}
    for name in names:
        wanted = RecordingName.of(name)
        alike = by_stem.get(wanted.stem, {})
        found[name] = [name] if name in alike else [id for id, parsed in alike.items() if parsed.may_be(wanted)]
    return {name: each for name, each in found.items() if each}


def _with_ids_among(names: Sequence[str], file: Transcripts) -> Texts | None:
    """A name such as `intro` is known for an id only by the recording that has it."""

    def are_ids(ids: Collection[str]) -> bool:
        return 2 * len(_ids_of(names, ids)) > min(len(names), len(ids))

    for separator in _SEPARATORS:
        rows = _of_two_columns(file, separator)
        if any(text for _, _, text in rows) and are_ids([name for _, name, _ in rows]):
            return _by_name(file.path, rows)
    has_texts = any(len(line.split()) > 1 for line in file.lines)
    if file.has_names or file.has_numbers or (has_texts and are_ids(file.ids)):
        return {id: text for id, (_, text) in file.keyed().items()}
    return None


def _is_file_name(name: str, separator: str) -> bool:
    others = _SEPARATORS.replace(separator, "").replace(",", "")
    return bool(RecordingName.of(name).ending) and not any(other in name for other in others)


def _of_manifest(file: Transcripts) -> list[Row]:
    """JSON lines, as NeMo has them."""
    lines = [(number, line) for number, line in enumerate(file.lines, 1) if line.strip()]
    if not lines or not re.match(r'\s*\{\s*"', lines[0][1]):
        return []
    rows = []
    for number, line in lines:
        try:
            record = {key: value for key, value in json.loads(line).items() if isinstance(value, str | int)}
        except (ValueError, AttributeError, RecursionError):
            raise InputError(file.path, number, "is not a JSON object") from None
        if not (columns := _columns(list(record))):
            raise InputError(file.path, number, 'needs a name and a text, such as "audio_filepath" and "text"')
        name, text = (str(list(record.values())[column]) for column in columns)
        rows.append((number, name, text))
    return rows


def _under_header(file: Transcripts, separator: str) -> list[Row]:
    records = _records(file, separator)
    _, header = next(records, (0, []))
    if not (columns := _columns(header)):
        return []
    name, text = columns
    rows = []
    for number, cells in records:
        if text == len(header) - 1:  # which may have commas that nobody quoted
            cells[text:] = [separator.join(cells[text:])]
        if len(cells) <= max(columns) or any(cells[len(header) :]):
            raise InputError(file.path, number, f"has {len(cells)} cells, and the header has {len(header)}")
        rows.append((number, cells[name].strip(), cells[text]))
    if not rows:
        raise InputError(file.path, None, "has only a header")
    return rows


def _of_two_columns(file: Transcripts, separator: str) -> list[Row]:
    """After bars the last cell is the text, as LJSpeech has it twice."""
    records = list(_records(file, separator))
    rows = [cells for _, cells in records]
    if separator != " " and all(len(cells) == 2 and RecordingName.of(cells[1].strip()).ending for cells in rows):
        return [(number, name.strip(), text) for number, (text, name) in records]
    has_more = all(len(cells) > 2 and cells[2].strip() for cells in rows)
    if rows and has_more and (separator == "\t" or (separator in ";," and all(map(_has_number, rows)))):
        if RecordingName.of(rows[0][0]).ending:
            raise InputError(file.path, None, "has more than two columns. Name them in a header, as `path` and `text`.")
        return []
    first = -1 if separator == "|" else 0
    return [(number, name.strip(), " ".join(cells[first:])) for number, (name, *cells) in records]


def _has_number(cells: list[str]) -> bool:
    """Such as a length or a speaker, between the name and the text."""
    return bool(re.fullmatch(r"[\d.,]+", cells[1]))


def _records(file: Transcripts, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Quotation marks are a spreadsheet's if they all pair up as such. Common Voice's are part of its sentences."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    lines = [line.strip(" ") + "\n" for line in file.lines]
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=separator != " ")
    try:
        records = [(reader.line_num, cells) for cells in reader]
    except csv.Error:
        records = []
    if not records or (separator in "\t| " and len(records) < len(lines)):
        records = [(number, line.strip(" ").split(separator)) for number, line in enumerate(file.lines, 1)]
    return ((number, cells) for number, cells in records if any(map(str.strip, cells)))


def _columns(header: Sequence[str]) -> tuple[int, int] | None:
    """Those of the name and of the text."""
    labels = [re.sub(r"[\s-]", "_", cell.strip().lower()) for cell in header]
    name, text = (
        next(
            (place for pattern in patterns for place, label in enumerate(labels) if re.fullmatch(pattern, label)), None
        )
        for patterns in (_NAME_COLUMNS, _TEXT_COLUMNS)
    )
    return None if name is None or text is None else (name, text)


def _by_name(path: StrPath, rows: Iterable[Row]) -> Texts:
    texts: Texts = {}
    for number, name, text in rows:
        if name in texts:
            raise InputError(path, number, f"repeats the name {quote(name, 200)}")
        texts[name] = text
    return texts


def _as_people_sort(name: str) -> list[str | int]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d{1,99})", name.casefold()))]
