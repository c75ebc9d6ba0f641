"""Where each word lies in clips that are already encoded, learned from those clips alone.

A word is a chain of states, each with a mean ear feature. From an even division of every clip,
Viterbi training alternates between the means and the best path. It needs no recogniser, so it
works in any language, and takes half a millisecond a clip.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

ROUNDS = 4
LETTERS_PER_STATE = 2.5
PRIOR_FRAMES = 2  # pull a rare word's means towards the mean of all speech

Indexes = NDArray[np.int64]


def segment(clips: Sequence[NDArray[np.floating]], texts: Sequence[Sequence[str]]) -> list[Indexes]:
    """For each clip [frames, 256], the frames at which its words begin, and then its length."""
    numbers: dict[tuple[str, int], int] = {}
    chains, firsts, paths = [], [], []
    for clip, words in zip(clips, texts, strict=True):
        sizes = [max(round(len(word) / LETTERS_PER_STATE), 1) for word in words]
        names = [(word, n) for word, size in zip(words, sizes, strict=True) for n in range(size)]
        chains.append(np.array([numbers.setdefault(name, len(numbers)) for name in names], int))
        firsts.append(np.cumsum([0, *sizes]))
        paths.append(np.arange(len(clip)) * len(names) // max(len(clip), 1))
    usable = [n for n, chain in enumerate(chains) if 0 < len(chain) <= len(clips[n])]
    if usable:
        frames = np.concatenate([clips[n] for n in usable]).astype(np.float32)
        frames -= frames.mean(axis=0)
        frames /= np.linalg.norm(frames, axis=1, keepdims=True) + 1e-6
        pieces = np.split(frames, np.cumsum([len(clips[n]) for n in usable])[:-1])
        for _ in range(ROUNDS):
            states = np.concatenate([chains[n][paths[n]] for n in usable])
            places = states, np.arange(len(states))
            holds = sparse.csr_array(
                (np.ones(len(states), "f"), places), (len(numbers), len(states))
            )
            sums, counts = holds @ frames, holds.sum(axis=1)
            for n, own in zip(usable, pieces, strict=True):
                paths[n] = _realigned(own, paths[n], sums[chains[n]], counts[chains[n]])
    return [np.searchsorted(path, first) for path, first in zip(paths, firsts, strict=True)]


def _realigned(
    frames: NDArray[np.float32], path: Indexes, sums: NDArray[np.float32], counts: Indexes
) -> Indexes:
    """Against the other clips' means: its own frames would only confirm the path that it has."""
    own = (path == np.arange(len(sums))[:, None]).astype(np.float32)  # [states, frames]
    means = (sums - own @ frames) / (counts - own.sum(axis=1) + PRIOR_FRAMES)[:, None]
    gains = (means @ frames.T - np.square(means).sum(axis=1, keepdims=True) / 2).cumsum(axis=1)

    # entries[s, t]: the best score if state s begins after frame t, less its gains until then
    entries, best = np.empty_like(gains), gains[0]
    for state in range(1, len(gains)):
        entries[state] = best - gains[state]
        best = gains[state] + np.r_[-np.inf, np.maximum.accumulate(entries[state])[:-1]]
    path, stop = np.zeros_like(path), len(path)
    for state in range(len(gains) - 1, 0, -1):
        start = int(entries[state, : stop - 1].argmax()) + 1
        path[start:stop], stop = state, start
    return path
