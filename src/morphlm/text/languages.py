"""The language that `--language` names."""

import re
from contextlib import suppress

from morphlm.errors import MorphlmError, quote

DEFAULT_LANGUAGE = "en"

_TAG = re.compile(r"([a-z]{2,3})(?:[-_]\w{2,8})*")
# Countries' codes that are taken for their languages', and everyday names that ISO 639 lacks.
_MISTAKES = {
    **{"al": "sq", "by": "be", "cn": "zh", "cz": "cs", "dk": "da", "gb": "en", "ge": "ka", "gr": "el", "il": "he"},
    **{"ir": "fa", "jp": "ja", "kz": "kk", "rs": "sr", "sp": "es", "ua": "uk", "us": "en", "vn": "vi"},
    **{"farsi": "fa", "greek": "el", "mandarin": "zh", "slovene": "sl", "swahili": "sw"},
}


def language_code(given: str | None) -> str:
    """The shortest ISO 639 code of a code or tag, such as `cs` of `ces` or `cs-CZ`. Anything else is refused."""
    if given is None or given == DEFAULT_LANGUAGE:
        return DEFAULT_LANGUAGE
    if code := _coded(given):
        return code
    meant = meant_language(given)
    advice = f"Use {meant}." if meant else "Use its ISO 639 code, such as cs, de or en."
    raise MorphlmError(f"the language is {quote(given)}, which is not the code of a language. {advice}")


def meant_language(given: str) -> str | None:
    """The code of the language that a code, a name or a country's code stands for."""
    from iso639 import Lang
    from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

    if code := _coded(given) or _MISTAKES.get(given.lower()):
        return code
    with suppress(InvalidLanguageValue, DeprecatedLanguageValue):
        language = Lang(name=given.title())
        return str(language.pt1 or language.pt3) or None
    return None


def _coded(given: str) -> str | None:
    from iso639 import Lang
    from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

    if not (tag := _TAG.fullmatch(given.lower())):
        return None
    try:
        return str(Lang(tag[1]).pt1 or tag[1])
    except DeprecatedLanguageValue as former:
        return str(former.change_to or tag[1])
    except InvalidLanguageValue:
        return None
