#include "core/files/convert/lowering.h"

#include "core/files/opset_changes.h"
#include "core/model/operators/formula.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/schema.h"
#include "core/model/proto/source_protos.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

Node atOpset(Node node, int opset) {
    node.opset = opset;
    node.source = nullptr;
    return node;
}

class Lowering {
public:
    Lowering(const Model& model, const Node& node, int opset)
        : model_(model), node_(node), f_(model, atOpset(node, opset)), step_(f_.copyOfNode()) {}

    std::optional<Definition> run() {
        const std::vector<ValueId> inputs = step_.inputs;
        if (const ValueId whole = asOtherOperators())
            return f_.giving({whole});
        lowerSplit();
        turnInputsIntoAttributes();
        handleChangedSemantics();
        dropNewerAttributes();
        while (step_.inputs.size() > mostInputs(step_) && !step_.inputs.back())
            step_.inputs.pop_back();
        if (step_.inputs.size() > mostInputs(step_))
            throw Error("it has no input {} there", quote(inputName(model_, node_, step_.inputs.size() - 1)));
        if (const std::string loss = node_.is("AveragePool") || node_.is("Dropout")
                                         ? obstacleToConversion(model_, f_.node, node_.opset)
                                         : "";
            !loss.empty())
            throw Error("{}", loss);
        if (step_.op == node_.op && step_.inputs == inputs &&
            std::ranges::equal(step_.attributes, node_.attributes, {}, &Attribute::value, &Attribute::value))
            return {};
        if (!node_.bodies().empty() || node_.hasReferences())
            throw Error("it has a body, or attributes from the caller of its function; unfuse the call first");
        return f_.giving(f_.add(step_, node_.outputs.size()));
    }

private:
    /// Whether the node is lowered to below `version`, and is one of `ops` if any are listed.
    bool crosses(int version, std::initializer_list<std::string_view> ops = {}) const {
        return step_.opset < version && node_.opset >= version &&
               (ops.size() == 0 || std::ranges::contains(ops, node_.op));
    }

    void setAttribute(const std::string& name, const std::optional<Attribute::Value>& value) {
        step_ = withAttribute(std::move(step_), name, value);
    }

    /// Removes a constant input from the node and returns its data. Null if the input is omitted.
    TensorPtr takeConstantInput(std::size_t index) {
        if (!step_.input(index))
            return nullptr;
        const TensorPtr data = f_.facts(std::exchange(step_.inputs[index], {})).tensor();
        if (!data || !data->isReadable())
            throw Error("its input {} must be a constant there", quote(inputName(model_, node_, index)));
        return data;
    }

    std::int64_t nonNegativeAxis(std::int64_t axis, std::int64_t moreAxes = 0) const {
        return axis < 0 ? axis + f_.rank(f_.in(0)) + moreAxes : axis;
    }

    /// Before opset 12, Min, Max, Clip and Pow take only floats, all of one type. None if the node needs no change.
    ValueId withTypesOfOpset11() {
        ValueId x = f_.in(0);
        const ElementType type = f_.facts(x).type;
        if (node_.is("Pow"))
            return isFloating(type) && f_.facts(f_.required(1)).type != type ? f_("Pow", {x, f_.cast(f_.in(1), type)})
                                                                             : ValueId();
        if (type != ElementType::Int64 && type != ElementType::Int32)
            return {};
        for (std::size_t index = 1; index < node_.inputs.size(); ++index)
            if (const ValueId bound = f_.in(index))
                x = f_("Where",
                       {f_(node_.is("Max") || (node_.is("Clip") && index == 1) ? "Less" : "Greater", {x, bound}), bound,
                        x});
        return x;
    }

    ValueId asOtherOperators() {
        const ValueId x = f_.in(0);
        if (crosses(15, {"Shape"}) && (node_.integer("start", 0) != 0 || node_.find<std::int64_t>("end")))
            return f_.slice(f_("Shape", {x}), 0, node_.integer("start", 0), node_.integer("end", INT32_MAX));
        if (crosses(11, {"Gemm"}) && !f_.in(2))
            return f_("Gemm", {x, f_.in(1), 0.}, node_.attributes);
        if (crosses(12, {"Min", "Max", "Clip", "Pow"}))
            return withTypesOfOpset11();
        if (!crosses(13, {"Softmax", "LogSoftmax", "Hardmax"}))
            return {};
        // Before opset 13, these operators normalise over `axis` and all later axes together.
        const std::int64_t axis = node_.integer("axis", -1);
        if (axis == -1 && step_.opset >= 11)
            return f_(node_.op, {x}, {{"axis", -1}});
        Integers order(std::from_range, std::views::iota(0Z, f_.rank(x)));
        const Attribute last{"axis", order.back()};
        if (nonNegativeAxis(axis) == order.back())
            return f_(node_.op, {x}, {last});
        std::swap(order.at(nonNegativeAxis(axis)), order.back());
        return f_.transpose(f_(node_.op, {f_.transpose(x, order)}, {last}), order);
    }

    /// Before opset 18, Split has no `num_outputs`: its parts are equal, or their sizes are listed.
    void lowerSplit() {
        const std::int64_t count = node_.integer("num_outputs", 0);
        if (!crosses(18, {"Split"}) || count < 1)
            return;
        setAttribute("num_outputs", {});
        const auto& shape = f_.facts(f_.in(0)).shape;
        if (shape && exactQuotient(shape->at(nonNegativeAxis(node_.integer("axis", 0))), count))
            return;
        const ValueId size = f_.length(f_.in(0), node_.integer("axis", 0));
        ValueId sizes;
        if (const auto known = f_.facts(size).integers()) {
            Integers parts(count, (known->front() + count - 1) / count);
            parts.back() = known->front() - (count - 1) * parts.front();
            sizes = f_.ints(parts);
        } else {
            const ValueId part = f_("Div", {f_("Add", {size, count - 1.}), 1. * count});
            std::vector<Formula::Term> parts(count - 1, part);
            parts.emplace_back(f_("Sub", {size, f_("Mul", {part, count - 1.})}));
            sizes = f_.concat(parts, 0);
        }
        step_.inputs = {f_.in(0), sizes};
    }

    void turnInputsIntoAttributes() {
        const auto before = attributesOf(step_).value();
        for (const char* name : {"axes", "split", "pads", "starts", "ends"})
            if (const auto index = before.contains(name) && !attributesOf(node_)->contains(name)
                                       ? inputOfList(node_, name)
                                       : std::nullopt)
                if (const TensorPtr list = takeConstantInput(*index); list && list->count() > 0)
                    setAttribute(name, list->integers());
        const auto asNumber = [&](std::size_t input, const char* name) {
            if (const TensorPtr number = takeConstantInput(input); number && number->count() > 0)
                setAttribute(name, static_cast<float>(number->numbers().front()));
        };
        if (crosses(11, {"Clip"})) {
            asNumber(1, "min");
            asNumber(2, "max");
        }
        if (crosses(11, {"Pad"}))
            asNumber(2, "value");
        if (const TensorPtr k = crosses(10, {"TopK"}) ? takeConstantInput(1) : nullptr)
            setAttribute("k", k->integers().at(0));
        if (const TensorPtr steps = crosses(10, {"Slice"}) ? takeConstantInput(4) : nullptr;
            steps && steps->integers() != Integers(steps->count(), 1))
            throw Error("it has no steps there");
        if (const TensorPtr axis = crosses(20, {"DFT"}) ? takeConstantInput(2) : nullptr; crosses(20, {"DFT"}))
            setAttribute("axis", nonNegativeAxis(axis ? axis->integers().at(0) : -2));
        if (crosses(12, {"Dropout"})) {
            if (const TensorPtr trains = takeConstantInput(2); trains && trains->numbers().at(0) != 0)
                throw Error("it does not train there");
            step_.inputs.resize(1);
            step_.attributes.clear();
        }
    }

    void handleChangedSemantics() {
        if (crosses(14, {"Reshape"}) && node_.integer("allowzero", 0) != 0) {
            const auto& target = f_.facts(f_.in(1)).elements;
            const auto& shape = f_.facts(f_.in(0)).shape;
            if (!(target &&
                  std::ranges::all_of(*target, [](const Dim& size) { return size == -1 || size.isAtLeast(1); })) &&
                (!shape || mayBeEmpty(*shape)))
                throw Error("a size in its target may be 0, which means another thing there");
            setAttribute("allowzero", {});
        }
        if (crosses(13, {"Resize"})) {
            step_.inputs.resize(std::max(step_.inputs.size(), 3UZ));
            for (ValueId& input : step_.inputs | std::views::take(3))
                input = input ? input : f_.constant(Tensor::of(ElementType::Float32, {0}, {}));
        }
        if (const std::string mode = node_.text("mode", "linear"); crosses(20, {"GridSample"})) {
            if (f_.rank(f_.in(0)) != 4)
                throw Error("it takes only images there");
            setAttribute("mode", mode == "nearest" ? mode : "bi" + mode);
        }
        if (crosses(16, {"RoiAlign"}) && node_.text("coordinate_transformation_mode", "") == "output_half_pixel")
            setAttribute("coordinate_transformation_mode", {});
        else if (crosses(16, {"RoiAlign"}) || crosses(11, {"Resize"}) || crosses(9, {"Scan"}) ||
                 (crosses(28, {"Mod"}) && node_.integer("fmod", 0) == 0 && isFloating(f_.facts(f_.in(0)).type)) ||
                 (crosses(29, {"ScatterElements", "ScatterND"}) && node_.text("reduction", "") == "mean") ||
                 (crosses(19, {"Pad"}) && node_.text("mode", "") == "wrap") ||
                 (crosses(19, {"Resize"}) &&
                  node_.text("coordinate_transformation_mode", "") == "half_pixel_symmetric") ||
                 (crosses(18, {"ScatterElements", "ScatterND"}) && node_.text("reduction", "none").starts_with('m') &&
                  node_.text("reduction", "") != "mul"))
            throw Error("it works in another way there");
        if (crosses(11))
            makeAxesNonNegative();
    }

    void makeAxesNonNegative() {
        if (const auto* axis = step_.find<std::int64_t>("axis"); axis && *axis < 0)
            setAttribute("axis", nonNegativeAxis(*axis));
        if (const auto* given = step_.find<Integers>("axes");
            given && !given->empty() && std::ranges::min(*given) < 0) {
            Integers axes = *given;
            for (std::int64_t& axis : axes)
                axis = nonNegativeAxis(axis, node_.is("Unsqueeze") ? std::ssize(axes) : 0);
            setAttribute("axes", axes);
        }
    }

    void dropNewerAttributes() {
        const auto before = attributesOf(step_).value();
        for (const Attribute& attribute : std::vector(step_.attributes)) {
            if (before.contains(attribute.name))
                continue;
            // The first two matter only for 8-bit floats.
            const bool hasNoEffect =
                attribute.name == "saturate" || attribute.name == "round_mode" ||
                isDefaultAttribute(node_, attribute) ||
                (attribute.name == "axis" && node_.op.ends_with("uantizeLinear") && f_.facts(f_.in(1)).rank() == 0) ||
                (attribute.name == "noop_with_empty_axes" && step_.find<Integers>("axes"));
            if (!hasNoEffect)
                throw Error("it has no attribute {} there", quote(attribute.name));
            setAttribute(attribute.name, {});
        }
        if (crosses(13, {"QuantizeLinear", "DequantizeLinear"}) &&
            f_.facts(f_.in(1)).sizes().and_then(elementCount) != 1)
            throw Error("it has just one scale there");
    }

    const Model& model_;
    const Node& node_;
    Formula f_;
    /// The node as it is being rewritten. Its inputs are ids of the formula, not of the model.
    Node step_;
};

} // namespace

std::optional<Definition> lowerNode(const Model& model, const Node& node, int opset) try {
    return Lowering(model, node, opset).run();
} catch (const std::out_of_range&) {
    throw Error("it is malformed");
}

} // namespace fuselens
