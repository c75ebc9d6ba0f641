"""Time ours beside its peers, taking turns, and measure what this processor allows."""

import os
import time
from functools import cache

os.environ.setdefault("NO_TORCH_COMPILE", "1")  # or `moshi` needs a compiler

import numpy as np
import torch

from antiphon.workers import cores

torch.set_num_threads(cores())


def take_turns(works, rounds, repeats=1):
    """For each work, its seconds in each repeat of each round, after one round to warm up."""
    seconds = {name: np.zeros((rounds + 1, repeats)) for name in works}
    for number in range(rounds + 1):
        for name, work in works.items():
            time.sleep(0.05)  # the last one's threads stop spinning
            for repeat in range(repeats):
                start = time.perf_counter()
                work()
                seconds[name][number, repeat] = time.perf_counter() - start
    return {name: times[1:] for name, times in seconds.items()}


def compare(title, seconds, limit=None):
    """The first is ours. The ratio is to the fastest peer, with its range over the rounds."""
    (_, ours), *peers = ((name, np.median(times, axis=1)) for name, times in seconds.items())
    ratios = min((times for _, times in peers), key=np.median) / ours
    print(f"{title}: {np.median(ratios):.2f}x ({ratios.min():.2f} to {ratios.max():.2f})")
    for name, times in seconds.items():
        median, p99 = 1000 * np.percentile(times, [50, 99])
        print(f"  {name}: median {median:,.1f} ms, p99 {p99:,.1f} ms")
    if limit:
        what, least = limit
        print(f"  limit, {what}: {1000 * least:,.1f} ms; ours takes {np.median(ours) / least:.1f}x")
    print(end="", flush=True)


@cache
def bytes_per_second():
    matrix, vector = torch.ones(8192, 8192), torch.ones(8192)
    return matrix.nbytes / take_turns({"": lambda: matrix @ vector}, 1, 9)[""].min()


@cache
def flops():
    matrix = torch.ones(2048, 2048)
    return 2 * 2048**3 / take_turns({"": lambda: matrix @ matrix}, 1, 3)[""].min()


def reading(weights):
    return "reading its weights once in int8", weights / bytes_per_second()


def multiplying(work):
    """The least time for the matrix products that `work` does in PyTorch."""
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter:
        work()
    # The counter takes a depthwise convolution's gradient for a full one's.
    counts = counter.get_flop_counts()["Global"]
    products = sum(count for kind, count in counts.items() if "convolution" not in str(kind))
    return "its products in float32", products / flops()


def matrix_weights(network):
    return sum(m.weight.numel() for m in network.modules() if isinstance(m, torch.nn.Linear))
