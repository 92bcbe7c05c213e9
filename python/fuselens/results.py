"""The program's reports. Their fields are the keys of its JSON, which docs/command-line.md describes."""

from dataclasses import dataclass, field
from typing import Any, Literal

from fuselens._report import FileReport, Report, RunReport, Written


@dataclass(frozen=True, kw_only=True)
class Proof:
    """It is true only if the answer is "same"."""

    answer: Literal["same", "differs", "not checked"]
    note: str
    largest_difference: float | None
    relative_error: float | None
    cosine: float | None
    noise: float | None

    def __bool__(self) -> bool:
        return self.answer == "same"


@dataclass(frozen=True, kw_only=True)
class BeforeAndAfter:
    before: int
    after: int


@dataclass(frozen=True, kw_only=True)
class Latency:
    """In seconds, if it was measured. `ratio` is the time after over that before, from runs in turns."""

    before: float | None
    after: float | None
    ratio: float | None
    ratio_interval: list[float] | None


@dataclass(frozen=True, kw_only=True)
class MatchProof:
    fusion: str
    node: str
    proof: Proof


@dataclass(frozen=True, kw_only=True)
class Slower:
    """Matches of one fusion that were left, since the target would run them more slowly."""

    count: int
    reason: str


@dataclass(frozen=True, kw_only=True)
class Unfused:
    """Costly blocks of one kind that are still written out. `node` and `reason` are those of the first."""

    fusion: str
    count: int
    node: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Fused(Written):
    """The matches in `left_out` gave other results, and are not in the model."""

    target: str
    applied: dict[str, int]
    offered: dict[str, int]
    slower: dict[str, Slower]
    not_applied: dict[str, str]
    unfused: list[Unfused]
    dropped: dict[str, Any]
    proven: int
    largest_difference: float | None
    unchecked: list[MatchProof]
    left_out: list[MatchProof]
    nodes: BeforeAndAfter
    opset: BeforeAndAfter
    passed_checker: bool
    whole_model: Proof


@dataclass(frozen=True, kw_only=True)
class MatchTime:
    """In seconds, if it was timed, and else `note` says why not. The interval is that of `after` minus `before`."""

    verdict: Literal["faster", "slower", "no clear difference", "not timed"]
    before: float | None
    after: float | None
    change_interval: list[float] | None
    note: str


@dataclass(frozen=True, kw_only=True)
class Rival:
    fusion: str
    result: str


@dataclass(frozen=True, kw_only=True)
class Match:
    fusion: str
    result: str
    nodes: list[str]
    applicable: bool
    reason: str | None = None
    blocker: str | None = None
    remedies: list[str] = field(default_factory=list)
    time: MatchTime | None = None
    instead_of: Rival | None = None
    slower: str | None = None


@dataclass(frozen=True, kw_only=True)
class Matches(RunReport):
    """With `time`, `times` has the sum for each fusion, at these `sizes`."""

    target: str
    matches: list[Match]
    alternatives: list[Match]
    near_misses: list[Match]
    times: dict[str, MatchTime] | None = None
    sizes: dict[str, int] | None = None


@dataclass(frozen=True, kw_only=True)
class OutputProof:
    name: str
    proof: Proof


@dataclass(frozen=True, kw_only=True)
class Round:
    sizes: dict[str, int]
    outputs: list[OutputProof]


@dataclass(frozen=True, kw_only=True)
class Measure:
    """`value` is None for a divergence without bound."""

    output: str
    measure: Literal["top1", "kl", "cosine", "snr"]
    value: float | None
    interval: list[float | None]
    samples: int


@dataclass(frozen=True, kw_only=True)
class WorstSample:
    """`set` and `sample` count from 0. `choices` has the most likely class by each of the two models.

    For an output without classes, the sample is a whole set, and has a `cosine` instead.
    """

    output: str
    set: int
    sample: int
    origin: str
    text: str
    choices: list[int] | None
    cosine: float | None
    verdict: str


@dataclass(frozen=True, kw_only=True)
class Verification(RunReport):
    """It is true only if the models were shown to be the same or, if there are budgets, if all of those are met."""

    proof: Proof
    outputs: list[OutputProof]
    rounds: list[Round]
    first_divergence: str | None
    measures: list[Measure]
    worst_samples: list[WorstSample]
    meets_budgets: bool | None

    def __bool__(self) -> bool:
        return bool(self.proof) if self.meets_budgets is None else self.meets_budgets


@dataclass(frozen=True, kw_only=True)
class Change:
    kind: Literal["replaced", "removed", "added", "changed", "interface"]
    place: str
    text: str
    first: list[str]
    second: list[str]


@dataclass(frozen=True, kw_only=True)
class Difference(Report):
    """It is true if there are changes."""

    changes: list[Change]

    def __bool__(self) -> bool:
        return bool(self.changes)


@dataclass(frozen=True, kw_only=True)
class Edit:
    edit: str
    claim: str
    proof: Proof | None


@dataclass(frozen=True, kw_only=True)
class Edited(Written):
    edits: list[Edit]
    nodes: BeforeAndAfter
    opset: BeforeAndAfter
    passed_checker: bool
    whole_model: Proof


@dataclass(frozen=True, kw_only=True)
class Lack:
    node: str
    operator: str
    reason: str
    cause: str


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """`step` is for the `steps` of `fuselens.edit`."""

    operator: str
    reason: str
    step: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Crossing:
    """A value that is copied `to` the CPU, or to the other provider."""

    value: str
    to: str


@dataclass(frozen=True, kw_only=True)
class Support(RunReport):
    """It is true if the model runs. Only an answer of the runtime has a `refusal`, `on_device` or `crossings`."""

    target: str
    about: str
    runs: bool
    problem: str | None
    unsupported: list[Lack]
    on_cpu: list[Lack]
    remedies: list[Remedy]
    answered_by: Literal["runtime", "table"]
    not_asked: str | None
    refusal: str | None
    on_device: list[str]
    crossings: list[Crossing]

    def __bool__(self) -> bool:
        return self.runs


@dataclass(frozen=True, kw_only=True)
class Value:
    """The range and the mean are those of the finite elements."""

    name: str
    type: str
    shape: list[int]
    min: float | None
    max: float | None
    mean: float | None
    nan: int
    inf: int
    histogram: list[int]
    cosine: float | None = None
    relative_error: float | None = None


@dataclass(frozen=True, kw_only=True)
class Values(RunReport):
    values: list[Value]
    first_not_finite: str | None
    first_nan: str | None
    first_overflow: str | None
    first_parting: str | None = None


@dataclass(frozen=True, kw_only=True)
class Layer:
    """`share` is its estimated part of the error, and `reason` says why it has no lower form."""

    nodes: list[str]
    form: str
    bytes: int
    share: float | None
    reason: str


@dataclass(frozen=True, kw_only=True)
class Shrunk(Written):
    """`reasons` has one entry for each node in `kept`."""

    cosine: float | None
    weak: bool
    narrowed: list[str]
    kept: list[str]
    reasons: list[str]
    layers: list[Layer]
    bytes: BeforeAndAfter
    latency: Latency
    measures: list[Measure]
    worst_samples: list[WorstSample]


@dataclass(frozen=True, kw_only=True)
class Port:
    """An input or output. In its shape, a dynamic size is a name."""

    name: str
    type: str
    shape: list[int | str] | None


@dataclass(frozen=True, kw_only=True)
class Problem:
    text: str
    node: str | None


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """`latency` is in seconds, and `speed` is the source's time over its own. Both are None if nothing was timed."""

    name: str
    bytes: int
    latency: float | None
    speed: float | None
    measures: list[Measure]
    meets_budgets: bool
    assumes: str
    chosen: bool


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A change of the fusions, timed against the best exact model until then."""

    change: str
    speed: float
    taken: bool


@dataclass(frozen=True, kw_only=True)
class Optimized(Written):
    """`latencies` has a token and a prompt for a decoder, and `latency` is the first. Its picture is the plot."""

    bytes: BeforeAndAfter
    latency: Latency
    latencies: dict[str, Latency]
    measures: list[Measure]
    worst_samples: list[WorstSample]
    weak: bool
    whole_model: Proof
    candidates: list[Candidate]
    trials: list[Trial]
    traces: int
    complete: bool


@dataclass(frozen=True, kw_only=True)
class Info(Report):
    """`flops` and `peak_bytes` are formulas while they depend on a dynamic size."""

    path: str
    ir_version: int
    opset: int
    properties: dict[str, str]
    nodes: int
    operators: dict[str, int]
    parameters: int
    flops: int | str | None
    peak_bytes: int | str | None
    inputs: list[Port]
    outputs: list[Port]
    traces: int
    problems: list[Problem]


@dataclass(frozen=True, kw_only=True)
class Fusion:
    name: str
    formula: str
    becomes: str
    source: str | None
    assumes: str | None


@dataclass(frozen=True, kw_only=True)
class Fusions(Report):
    fusions: list[Fusion]


@dataclass(frozen=True, kw_only=True)
class Timing:
    """The time of a whole run, in seconds. `ratio` is its time over that of the first model."""

    median: float
    lower_quartile: float
    upper_quartile: float
    runs: int
    ratio: float
    ratio_interval: list[float]


@dataclass(frozen=True, kw_only=True)
class NodeTime:
    """The time includes that of the `fused` nodes, with which this one ran as the operator `kernel`."""

    node: str
    operator: str
    seconds: float
    kernel: str
    fused: list[str]


@dataclass(frozen=True, kw_only=True)
class Profile(RunReport):
    """`latencies` has one entry for each model. `nodes` are those of the last, the slowest first."""

    sizes: dict[str, int]
    latencies: list[Timing]
    nodes: list[NodeTime]
    elsewhere: float
    by_definition: list[str]


@dataclass(frozen=True, kw_only=True)
class Rule(FileReport):
    name: str
    text: str
    matches: int


@dataclass(frozen=True, kw_only=True)
class Rendered(FileReport):
    pass


OF_COMMAND: dict[str, type[Report]] = {
    "diff": Difference,
    "edit": Edited,
    "fuse": Fused,
    "fusions": Fusions,
    "info": Info,
    "matches": Matches,
    "optimize": Optimized,
    "profile": Profile,
    "render": Rendered,
    "rule": Rule,
    "shrink": Shrunk,
    "support": Support,
    "values": Values,
    "verify": Verification,
}
