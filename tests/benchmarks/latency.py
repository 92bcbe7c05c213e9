"""Latency and load time of several files of one model, taking turns in one process."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime as ort

RUNS = 30
TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(int32)": np.int32}


@dataclass
class Timing:
    median: float
    spread: float
    load: float

    def __str__(self) -> str:
        digits = 0 if self.median >= 100 else 1 if self.median >= 10 else 2
        return f"{self.median:.{digits}f} ± {self.spread:.{digits}f} ms"


def feed_for(session: ort.InferenceSession, given: dict[str, object]) -> dict[str, np.ndarray]:
    """`given` has sizes by the name of a dimension, and by the name of an input a shape as a tuple, or its value."""
    random = np.random.default_rng(0)
    feed = {}
    for value in session.get_inputs():
        own = given.get(
            value.name, tuple(size if isinstance(size, int) else given.get(size, 1) for size in value.shape)
        )
        if not isinstance(own, tuple):
            numbers = np.array(own)
        elif value.name == "position_ids":
            numbers = np.arange(own[1])[None] + given.get("past_sequence_length", 0)
        elif "mask" in value.name or value.name == "token_type_ids":
            numbers = np.ones(own)
        else:
            numbers = random.normal(size=own) if value.type == "tensor(float)" else random.integers(5, 100, own)
        feed[value.name] = numbers.astype(TYPES[value.type])
    return feed


def measure(files: list[Path], optimised: bool, given: dict[str, object], threads: int = 0) -> list[Timing]:
    """For each file: the median, half the distance between the quartiles, and the load time."""
    options = ort.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    # Threads that spin after one session's run would slow the next one's.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if not optimised:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    sessions, loads = [], []
    for file in files:
        file.read_bytes()  # so that none waits for the disk
        start = time.perf_counter()
        sessions.append(ort.InferenceSession(file, options))
        loads.append(time.perf_counter() - start)
    feed = feed_for(sessions[0], given)
    times: list[list[float]] = [[] for _ in files]
    end = time.perf_counter() + 1  # quick models get more runs
    while len(times[0]) < 2 + RUNS or time.perf_counter() < end:
        for session, own in zip(sessions, times):
            start = time.perf_counter()
            session.run(None, feed)
            own.append(1000 * (time.perf_counter() - start))
    quartiles = [statistics.quantiles(own[2:]) for own in times]
    return [Timing(mid, (high - low) / 2, load) for (low, mid, high), load in zip(quartiles, loads)]
