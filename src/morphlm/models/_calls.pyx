# cython: auto_pickle=False
"""The methods of `Model` for which a Python frame would be much of the cost."""

from morphlm.models._engines cimport Engine
from morphlm.models._state cimport State
from morphlm.models._text cimport WordRoom, string_view, view_of_word


cdef class Calls:
    cdef Engine engine
    cdef object units  # the UnitCheck, for as long as it watches

    def _connect(self, Engine engine not None, units):
        self.engine, self.units = engine, units if units.watching else None

    def score(self, sentence, bint bos=True, bint eos=True):
        """The probability of a sentence, after `<s>` if `bos`, and with `</s>` if `eos`."""
        return engine_of(self).score(sentence, bos, eos)

    def BeginSentenceWrite(self, State state not None):
        """Set `state` to the start of a sentence."""
        engine_of(self).start(state, True)

    def NullContextWrite(self, State state not None):
        """Set `state` to no context."""
        engine_of(self).start(state, False)

    def BaseScore(self, State in_state not None, word, State out_state not None):
        """The probability of `word` in `in_state`. The state after it goes to `out_state`."""
        return advance(self, in_state, word, out_state, False)

    def BaseFullScore(self, State in_state not None, word, State out_state not None):
        """`BaseScore`, with what `full_scores` adds."""
        return advance(self, in_state, word, out_state, True)

    def __contains__(self, word):
        cdef Engine engine = engine_for(self, word)
        if contains(engine, word):
            return True
        cleaned = engine.clean_word(word) if engine.cleans else word
        return cleaned is not word and contains(engine, cleaned)


cdef inline object advance(Calls calls, State before, word, State after, bint full):
    cdef Engine engine = engine_for(calls, word)
    return engine.advance(before, engine.clean_word(word) if engine.wants_clean_words else word, after, full)


cdef inline Engine engine_of(Calls calls):
    if calls.engine is None:
        raise AttributeError("the model is not open: call Model.__init__ first")
    return calls.engine


cdef inline Engine engine_for(Calls calls, word):
    """The engine, once the check of units has seen the word. It would find nothing in a known one."""
    cdef Engine engine = engine_of(calls)
    units = calls.units
    if units is not None and not (engine.is_direct and contains(engine, word)):
        units.observe([word])
        if not units.watching:
            calls.units = None
    return engine


cdef inline bint contains(Engine engine, word) except -1:
    cdef string_view view
    cdef WordRoom room
    held = view_of_word(word, &view, &room)
    if view.size() and view.data()[0] == b"<" and (view.compare(b"<s>") == 0 or view.compare(b"<unk>") == 0):
        return view.size() == 3
    return engine.knows(view)
