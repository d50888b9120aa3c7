import copy
import multiprocessing
import pickle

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


def test_a_program_for_kenlm_gets_the_same_answers(kenlm, engine, arpa, sentences, monkeypatch):
    answers = program_for(morphlm, arpa, sentences)
    monkeypatch.undo()  # KenLM's own pickles import it
    assert answers == program_for(kenlm, arpa, sentences)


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
