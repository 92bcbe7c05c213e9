"""Latency and load time of several files of one model, taking turns in one process."""

import statistics
import time
from pathlib import Path

import numpy as np
import onnxruntime as ort

RUNS = 30


def feed_for(session: ort.InferenceSession) -> dict[str, np.ndarray]:
    """One sequence of 128 tokens, or one image."""
    random = np.random.default_rng(0)
    known = {
        "input_ids": random.integers(5, 999, (1, 128)),
        "attention_mask": np.ones((1, 128), np.int64),
        "token_type_ids": np.zeros((1, 128), np.int64),
        "pixel_values": random.normal(size=(1, 3, 224, 224)).astype(np.float32),
    }
    return {value.name: known[value.name] for value in session.get_inputs()}


def measure(files: list[Path], optimised: bool) -> list[str]:
    """For each file: the median, half the distance between the quartiles, and the load time."""
    options = ort.SessionOptions()
    options.log_severity_level = 3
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
    times: list[list[float]] = [[] for _ in files]
    for _ in range(2 + RUNS):
        for session, own in zip(sessions, times):
            feed = feed_for(session)
            start = time.perf_counter()
            session.run(None, feed)
            own.append(1000 * (time.perf_counter() - start))
    quartiles = [statistics.quantiles(own[2:]) for own in times]
    return [
        f"{mid:.0f} ± {(high - low) / 2:.0f} ms, loads in {load:.2f} s"
        for (low, mid, high), load in zip(quartiles, loads)
    ]
