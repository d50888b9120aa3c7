import copy
import multiprocessing
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import morphlm


def program_for(package, path, sentences):
    """Uses all of kenlm's interface, and returns what it was told."""
    config = package.Config()
    config.load_method, config.arpa_complain = package.LoadMethod.READ, package.ARPALoadComplain.NONE
    config.show_progress = False
    model = package.Model(str(path), config)
    answers = [model.order, model.path, repr(model), package.LanguageModel(str(path)).order]
    answers += [word in model for word in ("na", b"na", "nothing", "<s>", "</s>", "<unk>", "")]
    states = {package.State(): 0}
    for sentence in [*sentences, "", "na <unk> ."]:
        answers += [model.score(sentence.encode()), model.perplexity(sentence)]
        for bos in (True, False):
            answers += [model.score(sentence, bos, not bos), list(model.full_scores(sentence, bos=bos, eos=bos))]
            state, after = package.State(), package.State()
            (model.BeginSentenceWrite if bos else model.NullContextWrite)(state)
            for word in sentence.split():
                full = model.BaseFullScore(state, word, after)
                answers += [model.BaseScore(state, word, after), full.log_prob, full.ngram_length, full.oov]
                answers += [state == after, state < after, states.setdefault(copy.copy(after), len(states))]
                state, after = after, state
    return [*answers, pickle.loads(pickle.dumps(model)).score(sentences[0])]


def test_a_program_for_kenlm_gets_the_same_answers(kenlm, engine, arpa, sentences):
    assert program_for(morphlm, arpa, sentences) == program_for(kenlm, arpa, sentences)


@pytest.mark.parametrize("kind", ["mlm", "mix"])
def test_it_runs_on_other_models(request, kenlm, arpa, sentences, kind):
    answers = program_for(morphlm, request.getfixturevalue(kind), sentences[:10])
    assert list(map(type, answers)) == list(map(type, program_for(kenlm, arpa, sentences[:10])))


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
@pytest.mark.parametrize("bos", [True, False])
def test_states_give_the_scores_of_sentences(request, engine, sentences, kind, bos):
    model = morphlm.Model(request.getfixturevalue(kind))
    for sentence in sentences[:20]:
        state = morphlm.State()
        if bos:
            model.BeginSentenceWrite(state)
        total = sum(model.BaseScore(state, word, state) for word in [*sentence.split(), "</s>"])
        assert total == pytest.approx(model.score(sentence, bos=bos), abs=1e-4)


def test_kenlms_own_config_is_taken(kenlm, arpa):
    assert pickle.loads(pickle.dumps(morphlm.Model(arpa, kenlm.Config()))).order == 4


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_a_new_state_is_no_context(request, engine, kind):
    model, state = morphlm.Model(request.getfixturevalue(kind)), morphlm.State()
    model.NullContextWrite(state)
    assert {state} == {morphlm.State()}


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("text", [None, 3, ["na"]])
def test_what_is_not_text_is_a_type_error(engine, corpus, tmp_path, lowercase, text):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", order=2, lowercase=lowercase)
    model = morphlm.Model(tmp_path / "m.arpa")
    for call in (model.score, model.perplexity, model.full_scores, model.__contains__):
        with pytest.raises(TypeError):
            call(text)


def state_after(model, words):
    state = morphlm.State()
    for word in words:
        model.BaseScore(state, word, state)
    return state


@pytest.mark.parametrize("kind", ["mlm", "mix"])
def test_states_compare_as_their_last_words_do(request, kind):
    model = morphlm.Model(request.getfixturevalue(kind))
    texts = ["", "na", "ke na bez .", "před na bez .", "na ke bez .", "na qq", "na qqq", "naq q", "ž" * 90, "ž" * 91]
    states = [(state_after(model, text.split()), text.encode().split()[1 - model.order :]) for text in texts]
    assert len({state for state, _ in states}) == len(texts) - 1
    for (one, its_words), (other, the_others) in product(states, repeat=2):
        for compare in (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge):
            assert compare(one, other) == compare(its_words, the_others)
    assert morphlm.State() != ()


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_a_copy_of_a_state_stays_when_the_state_is_written(request, engine, kind):
    model = morphlm.Model(request.getfixturevalue(kind))
    state, start = state_after(model, ["na", "bez"]), morphlm.State()
    copies = [copy.copy(state), copy.deepcopy(state)]
    if (kind, engine) != ("arpa", "kenlm"):  # whose states cannot be pickled
        copies.append(pickle.loads(pickle.dumps(state)))
    model.BeginSentenceWrite(start)
    first = model.BaseScore(start, "ke", state)
    model.BaseScore(state, "na", start)
    assert {*copies} == {state_after(model, ["na", "bez"])} != {state}
    model.BeginSentenceWrite(start)
    assert model.BaseScore(start, "ke", state) == first


def test_a_state_pickled_by_an_earlier_release_loads(mlm):
    stored = b"\x80\x03cmorphlm.models.kenlm_api\nState\n)\x81N}X\x06\x00\x00\x00_valueC\x02naC\x02qq\x86s\x86b."
    assert pickle.loads(stored) == state_after(morphlm.Model(mlm), ["na", "qq"])


def test_another_kind_of_model_takes_only_an_empty_state(engine, mlm, arpa, mix):
    neural, back_off, mixed = map(morphlm.Model, (mlm, arpa, mix))
    for writer, reader in [(neural, back_off), (back_off, neural), (back_off, mixed)]:
        state = state_after(writer, ["na"])
        with pytest.raises(TypeError):
            reader.BaseScore(state, "bez", morphlm.State())
        writer.NullContextWrite(state)
        assert reader.BaseScore(state, "bez", state) == pytest.approx(reader.score("bez", False, False))
        assert state == state_after(reader, ["bez"])


def test_any_str_is_scored_as_its_bytes(mlm):
    model = morphlm.Model(mlm)
    escapes = st.sampled_from("\0\x7f\x80\xff\u07ff\u0800\ud7ff\udc80\udcff\ue000\uffff\U00010000")
    word = st.builds(operator.mul, st.text(escapes | st.characters(codec="utf-8")), st.sampled_from([1, 1, 8, 64, 65]))

    @given(st.lists(word, min_size=1, max_size=6))
    def check(words):
        spellings, state = [word.encode("utf-8", "surrogateescape") for word in words], morphlm.State()
        scores = [model.BaseScore(state, word, state) for word in words]
        assert scores == model.score_ngrams([spellings[: i + 1] for i in range(len(words))]).tolist()
        assert state == state_after(model, spellings)
        assert model.score(" ".join(words)) == model.score_batch([b" ".join(spellings)])[0]

    check()


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_odd_words_and_arguments(request, engine, kind):
    class Word(str):
        pass

    model, empty = morphlm.Model(request.getfixturevalue(kind)), morphlm.State()
    expected = model.score(sentence="před", bos=0, eos=None)
    for word in (Word("před"), "před".encode(), "p\udcc5\udc99ed"):
        assert word in model
        assert model.BaseScore(in_state=empty, word=word, out_state=morphlm.State()) == pytest.approx(expected)
    assert "p\udcc5ed" not in model and model.BaseFullScore(empty, "p\udcc5ed", morphlm.State()).oov
    for call in (model.score, model.__contains__, lambda word: model.BaseScore(empty, word, empty)):
        with pytest.raises(UnicodeEncodeError):
            call("\ud800")
    for arguments in [(None, "na", empty), (empty, None, empty), (empty, "na", ())]:
        with pytest.raises(TypeError):
            model.BaseScore(*arguments)


class Doubled(morphlm.Model):
    def score(self, sentence, bos=True, eos=True):
        return 2 * super().score(sentence, bos, eos)


class Named(morphlm.State):
    def __init__(self, name):
        super().__init__()
        self.name = name


def test_subclasses_are_scored_and_copied(mlm):
    model, state = copy.deepcopy(Doubled(mlm)), Named("first")
    assert model.score("na .") == 2 * morphlm.Model(mlm).score("na .")
    model.BaseScore(state, "na", state)
    again = pickle.loads(pickle.dumps(state))
    assert (type(again), again.name, again) == (Named, "first", state_after(model, ["na"]))
    with pytest.raises(AttributeError):
        Doubled.__new__(Doubled).score("na .")


@pytest.mark.parametrize("kind", ["mlm", "arpa"])
def test_threads_share_words_sentences_and_batches(request, engine, sentences, kind):
    def work(model):
        state = morphlm.State()
        steps = [(model.score(line), [model.BaseScore(state, w, state) for w in line.split()]) for line in sentences]
        return steps, model.score_batch(sentences).tolist()

    shared, alone = (morphlm.Model(request.getfixturevalue(kind)) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [shared] * 4)) == [work(alone)] * 4


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_model_goes_to_a_pool_of_processes(mix, sentences, method):
    model = morphlm.Model(mix)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map(model.score, sentences[:5]) == [model.score(sentence) for sentence in sentences[:5]]
