"""Inspect and optimize ONNX graphs, with every change checked.

    import fuselens

    fast = fuselens.optimize("model.onnx", "fast.onnx")
    print(fast)
    fuselens.show(fast)

Each function runs the `fuselens` program that comes with this package, and gives its report as a dataclass.
"""

from fuselens._call import show
from fuselens._commands import (
    diff,
    edit,
    fuse,
    fusions,
    info,
    matches,
    optimize,
    profile,
    render,
    rule,
    shrink,
    support,
    values,
    verify,
)
from fuselens._program import Error
from fuselens.results import (
    Difference,
    Edited,
    Fused,
    Fusions,
    Info,
    Matches,
    Optimized,
    Profile,
    Proof,
    Rendered,
    Rule,
    Shrunk,
    Support,
    Values,
    Verification,
)

__all__ = [
    "Difference",
    "Edited",
    "Error",
    "Fused",
    "Fusions",
    "Info",
    "Matches",
    "Optimized",
    "Profile",
    "Proof",
    "Rendered",
    "Rule",
    "Shrunk",
    "Support",
    "Values",
    "Verification",
    "diff",
    "edit",
    "fuse",
    "fusions",
    "info",
    "matches",
    "optimize",
    "profile",
    "render",
    "rule",
    "show",
    "shrink",
    "support",
    "values",
    "verify",
]
