#include "core/model/operators/definitions.h"

#include <cmath>
#include <numbers>

namespace fuselens::definitions {
namespace {

ValueId writtenGelu(Formula& f, ValueId x, bool isTanh) {
    const auto cubic = [&] { return f("Add", {x, f("Mul", {f("Mul", {f("Mul", {x, x}), x}), 0.044715})}); };
    const ValueId gate = isTanh ? f("Tanh", {f("Mul", {cubic(), std::sqrt(2 / std::numbers::pi)})})
                                : f("Erf", {f("Div", {x, std::numbers::sqrt2})});
    return f("Mul", {f("Mul", {x, 0.5}), f("Add", {gate, 1.})});
}

} // namespace

ValueId geluOf(Formula& f, ValueId x, bool isTanh) {
    if (f.node.opset < 20)
        return writtenGelu(f, x, isTanh);
    return f("Gelu", {x}, {{"approximate", isTanh ? "tanh" : "none"}});
}

Definition gelu(Formula& f) {
    const auto* form = f.node.find<std::string>("approximate");
    return f.giving({writtenGelu(f, f.required(0), form && *form == "tanh")});
}

Definition biasGelu(Formula& f) {
    return f.giving({geluOf(f, f.plus(f.required(0), f.in(1)))});
}

Definition fastGelu(Formula& f) {
    return f.giving({geluOf(f, f.plus(f.required(0), f.in(1)), true)});
}

Definition quickGelu(Formula& f) {
    const ValueId x = f.required(0);
    const double alpha = f.node.real("alpha", 1.702F);
    return f.giving({f("Mul", {x, f("Sigmoid", {alpha == 1 ? x : f("Mul", {x, alpha})})})});
}

Definition biasAdd(Formula& f) {
    return f.giving({f.plus(f.plus(f.required(0), f.in(1)), f.in(2))});
}

Definition nearIdentity(Formula& f) {
    const ValueId x = f.cast(f.required(0), ElementType::Float64);
    const ValueId y = f.node.is("Log1p") ? f("Log", {f("Add", {x, 1.})}) : f("Sub", {f("Exp", {x}), 1.});
    return f.giving({f.cast(f("Where", {f("Less", {f("Abs", {x}), 1e-8}), x, y}), f.facts(f.in(0)).type)});
}

Definition trilu(Formula& f) {
    const ValueId x = f.required(0);
    const ValueId rows = f.plus(f.unsqueeze(f.countTo(f.length(x, -2)), {1}), f.in(1));
    const ValueId columns = f.countTo(f.length(x, -1));
    const ValueId isCut = f(f.node.integer("upper", 1) != 0 ? "Less" : "Greater", {columns, rows});
    // ONNX Runtime has no Where for booleans.
    return f.giving(
        {f.facts(x).type == ElementType::Bool ? f("And", {x, f("Not", {isCut})}) : f("Where", {isCut, 0., x})});
}

} // namespace fuselens::definitions
