// Fuses a written-out softmax or log-softmax that subtracts the maximum first.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> softmaxFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern top = op("ReduceMax", {x, optional(value("axes"))});
    const Pattern lowered = x - top;
    const Pattern exp = op("Exp", {lowered});
    const Pattern total = op("ReduceSum", {exp, optional(value("axes"))});
    const Pattern logarithm = lowered - op("Log", {total});
    const auto isOnLastAxis = [=](const Site& site) -> MaybeObjection {
        if (reducedAxes(site, x, top) == Integers{-1})
            return {};
        return no(site[top], "{} must reduce just the last axis, since ONNX Runtime's Softmax is slow on any other",
                  site.nodeName(top));
    };
    return {.name = "softmax",
            .phase = Phase::Formulas,
            .formula = "e / sum(e) or d − log(sum(e)), with e = exp(d) and d = x − max(x)",
            .becomes = "Softmax or LogSoftmax",
            .pattern = oneOf({exp / total, exp * op("Reciprocal", {total}), logarithm}),
            .hallmarks = {top, exp, total},
            .where = {isFloat(x), reduceAlike(x, {top, total}), isOnLastAxis, isReadOnlyHere(exp)},
            .replacement = [=](Rewrite& r) {
                return r.make(r.has(logarithm) ? "LogSoftmax" : "Softmax", {x},
                              {{"axis", r.facts(x).rank().value_or(0) - 1}});
            }};
});

} // namespace fuselens::fusions
