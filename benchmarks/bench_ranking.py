"""Ranking 20 answers after one pass over the question, against scoring each with it anew."""

from dataclasses import replace

import numpy as np
import side_by_side as timing

from antiphon.bench.exam import synthetic_items
from antiphon.bench.ranking import costs, rank, stage
from antiphon.bench.subject import Subject
from antiphon.conversation import Channel
from antiphon.synth.readers import read_script

subject, random = Subject("starter"), np.random.default_rng(0)
(item,) = synthetic_items(read_script("starter"), "dev", "piper", 1, 0, known=True, workers=1)
takes = {str(number): random.integers(2048, size=(18, 8)) for number in range(20)}
trial = stage(subject, item, takes, 18)


def joined(first, second):
    ear = None if first.ear is None else np.concatenate([first.ear, second.ear])
    return Channel.of("", np.concatenate([first.codes, second.codes]), (), ear)


def anew():
    past, futures = trial.past, [trial.future(text, codes) for text, codes in takes.items()]
    wholes = [
        replace(past, agent=joined(past.agent, later.agent), user=joined(past.user, later.user))
        for later in futures
    ]
    return costs([losses[past.frames :] for losses in subject.losses(wholes)])


works = {"once": lambda: rank(subject, trial, takes), "anew": anew}
timing.compare("Ranking 20 answers", timing.take_turns(works, 5))
print(f"Largest relative difference: {np.abs(works['once']() / anew() - 1).max():.1e}")
