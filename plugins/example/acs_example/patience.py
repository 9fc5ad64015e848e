"""A stopping rule: stop once three rounds in a row have not raised held-out accuracy.

It keeps no state: what earlier rounds scored is read from the history.
"""

import numpy as np

import acs_core as acs

ROUNDS = 3


def patience(evidence: acs.Evidence) -> acs.Verdict:
    history, today = evidence.history, evidence.at(evidence.rows)
    if not evidence.specimens.all():
        return acs.Verdict("too little evidence", "Not every class has enough rows to assess.")
    if evidence.target is not None and today.low >= evidence.target:
        return acs.Verdict("target reached", f"The 90% interval starts at {today.low:.1%}.")
    if history.rounds <= ROUNDS:
        return acs.Verdict("too little evidence", f"A plateau needs {ROUNDS + 1} rounds to show.")

    # A class that could not yet be assessed has a recall of NaN. Here it counts as 0.
    scores = [np.nan_to_num(history.recalls(each)).mean() for each in range(history.rounds)]
    best = int(np.argmax(scores))
    reason = f"The best accuracy, {scores[best]:.1%}, came in round {best + 1} of {len(scores)}."
    return acs.Verdict("plateau" if best < len(scores) - ROUNDS else "keep going", reason)


@acs.hookimpl
def acs_stopping_rules() -> list[acs.StoppingRuleSpec]:
    summary = "Stop after three rounds with no rise in accuracy"
    return [acs.StoppingRuleSpec("patience", summary, patience)]
