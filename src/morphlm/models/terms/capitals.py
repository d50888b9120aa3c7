"""Gives the terms in a model's output the capitals that they have in the list."""

from collections.abc import Callable, Iterable, Iterator, Sequence

Paradigm = dict[str, float]  # the forms of a word as the model spells them, with their priors
_Listed = tuple[list[str], list[Paradigm]]  # a term's words as they are written, and their forms


class Capitals:
    def __init__(self, terms: Iterable[_Listed], was_known: Callable[[str], bool]) -> None:
        """`was_known` says whether the model had a word before the terms."""
        self._was_known, self._longest = was_known, 1
        self._starting: dict[str, list[_Listed]] = {}
        self._anywhere: dict[str, str] = {}
        for written, paradigms in sorted(terms, key=lambda term: -len(term[0])):
            self._longest = max(self._longest, len(written))
            for form in paradigms[0]:
                self._starting.setdefault(form, []).append((written, paradigms))
            for word, paradigm in zip(written, paradigms, strict=True):
                self._anywhere |= dict.fromkeys(paradigm, word)

    def of_sentence(self, sentence: str) -> str:
        """A common word gets them only in a whole term, so `New York` changes no other `new`."""
        words, shown = sentence.split(" "), list[str]()
        while len(shown) < len(words):
            rest = words[len(shown) : len(shown) + self._longest]
            whole = next((written for written in self._fitting(rest) if len(written) <= len(rest)), None)
            shown += map(with_capitals_of, whole, rest) if whole else [self._alone(rest[0])]
        return " ".join(shown)

    def of_next(self, history: Sequence[str], word: str) -> str:
        """It gets them if it is a whole term, or goes on with one."""
        for count in range(min(len(history) + 1, self._longest), 0, -1):
            for written in self._fitting([*history, word][-count:]):
                if len(written) == count or len(written) > count > 1:
                    return with_capitals_of(written[count - 1], word)
        return self._alone(word)

    def _fitting(self, words: Sequence[str]) -> Iterator[list[str]]:
        """The terms that agree with the words for as long as both go on, longest first."""
        for written, paradigms in self._starting.get(words[0], ()):
            if all(word in paradigm for word, paradigm in zip(words, paradigms, strict=False)):
                yield written

    def _alone(self, word: str) -> str:
        is_new = word in self._anywhere and not self._was_known(word)
        return with_capitals_of(self._anywhere[word], word) if is_new else word


def written_words(text: str, words: Sequence[str]) -> list[str]:
    """The words that a model made of the text, each as the text has it if only its case was changed."""
    written, start, lowered = [], 0, _lowered(text)
    for word in words:
        place = lowered.find(_lowered(word), start)
        written.append(word if place < 0 else text[place : place + len(word)])
        start = start if place < 0 else place + len(word)
    return written


def with_capitals_of(written: str, form: str) -> str:
    agree = [a == b for a, b in zip(_lowered(written), _lowered(form), strict=False)]
    shared = [*agree, False].index(False)
    keeps_ending = written.isupper() or not form.isupper()
    return written[:shared] + (form[shared:] if keeps_ending else form[shared:].lower())


def _lowered(text: str) -> str:
    """Letter for letter. A last Greek sigma and a Turkish i become the usual ones."""
    return "".join(letter.upper()[0].lower()[0] for letter in text)
