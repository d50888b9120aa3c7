"""The sections that make a closed model open: a speller, the weights of its endings, and the odds of an unseen word."""

import numpy as np

from morphlm.memory_limit import one_blas_thread
from morphlm.models import _core
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats, Sections, weight_sections
from morphlm.progress import Progress
from morphlm.text.sentences import END, UNKNOWN, decode
from morphlm.training.runs import Runs
from morphlm.training.unseen.ending_groups import ending_groups
from morphlm.training.unseen.endings import ending_weights
from morphlm.training.unseen.odds import odds_from_trials, odds_weights
from morphlm.training.unseen.speller import estimate_speller, total_weights
from morphlm.training.workspace import Workspace

_STAGE = "learning to spell"


def open_vocabulary(runs: Runs, workspace: Workspace) -> Sections:
    """What to add to the sections of the final run."""
    final, model = runs.final, workspace.open(runs.final.sections)
    with one_blas_thread():
        if len(runs.each) == 1 and not runs.is_small:
            odds = odds_weights(model, final.learnt, final.held, None)
        else:
            trials = ((workspace.open(run.sections), run.learnt, run.held) for run in runs.trials)
            odds = odds_from_trials(model, final.learnt, trials, runs.phrases)
    return unseen_word_sections(model, odds, workspace.progress)


def unseen_word_sections(model: ClblBackend, odds: dict[str, Floats], progress: Progress) -> Sections:
    """All but the `odds` follow from the model, and need no text."""
    progress(_STAGE, 0, "")
    speller = estimate_speller([word for word in map(decode, model.vocabulary) if word not in (END, UNKNOWN)])
    ln, ending_of = _core.Speller(speller.nodes, speller.alphabet, speller.endings).spell([*model.vocabulary, b""])
    progress(_STAGE, 0.2, "")
    totals = total_weights(speller) - np.bincount(ending_of, np.exp(ln), speller.endings)
    progress(_STAGE, 0.7, "")
    with one_blas_thread():
        groups = ending_groups(model, ending_of[:-1], totals)
        group_of = groups[ending_of[:-1]].astype(np.int64)
        totals = np.bincount(groups, totals).astype(np.float64)
        endings = ending_weights(model, group_of, totals) | {"ending_totals": np.log(totals)}
    return weight_sections(endings | odds) | speller.sections(groups)
