"""Stop only when a 90% interval, not a best guess, says so."""

import acs_core as acs


def confident(evidence: acs.Evidence) -> acs.Verdict:
    today, gain = evidence.at(evidence.rows), evidence.gain(2 * evidence.rows)
    if evidence.target is not None and today.low >= evidence.target:
        return acs.Verdict("target reached", f"The interval starts at {today.low:.1%}.")
    doubling = f"Twice the rows would add about {100 * gain.accuracy:.1f} points."
    if gain.accuracy >= 0.01:
        return acs.Verdict("keep going", doubling)
    if evidence.specimens.min() >= 20 and gain.high < 0.02:
        return acs.Verdict("plateau", doubling)
    return acs.Verdict("too little evidence", f"The interval starts at {today.low:.1%}.")


@acs.hookimpl
def acs_stopping_rules() -> list[acs.StoppingRuleSpec]:
    summary = "Stop when the 90% interval clears the target, or rules out a useful gain"
    return [acs.StoppingRuleSpec("confident", summary, confident)]
