import copy
import multiprocessing
import pickle

import kenlm
import pytest

import morphlm


def program_for(package, path, sentences):
    """Uses all of kenlm's interface, and returns what it was told."""
    config = package.Config()
    config.load_method, config.arpa_complain = package.LoadMethod.READ, package.ARPALoadComplain.NONE
    config.show_progress = False
    model = package.Model(str(path), config)
    answers = [model.order, model.path, repr(model), package.LanguageModel(str(path)).order]
    answers += [word in model for word in ("na", b"na", "nothing", "<s>", "</s>", "<unk>", "")]
    states = {}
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


def test_a_program_for_kenlm_gets_the_same_answers(arpa, sentences):
    assert program_for(morphlm, arpa, sentences) == program_for(kenlm, arpa, sentences)


@pytest.mark.parametrize("kind", ["mlm", "mix"])
def test_it_runs_on_other_models(request, arpa, sentences, kind):
    answers = program_for(morphlm, request.getfixturevalue(kind), sentences[:10])
    assert list(map(type, answers)) == list(map(type, program_for(kenlm, arpa, sentences[:10])))


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
@pytest.mark.parametrize("bos", [True, False])
def test_states_give_the_scores_of_sentences(request, sentences, kind, bos):
    model = morphlm.Model(request.getfixturevalue(kind))
    for sentence in sentences[:20]:
        state = morphlm.State()
        if bos:
            model.BeginSentenceWrite(state)
        total = sum(model.BaseScore(state, word, state) for word in [*sentence.split(), "</s>"])
        assert total == pytest.approx(model.score(sentence, bos=bos), abs=1e-4)


def test_states_are_equal_when_their_last_words_are(mlm):
    model = morphlm.Model(mlm)

    def state_after(text):
        state = morphlm.State()
        for word in text.split():
            model.BaseScore(state, word, state)
        return state

    assert (
        len({state_after("ke na bez ."), copy.deepcopy(state_after("před na bez .")), state_after("na ke bez .")}) == 2
    )


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_model_goes_to_a_pool_of_processes(mix, sentences, method):
    model = morphlm.Model(mix)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map(model.score, sentences[:5]) == [model.score(sentence) for sentence in sentences[:5]]
