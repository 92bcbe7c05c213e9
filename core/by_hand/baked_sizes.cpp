// Shapes are inferred twice: with the old numbers, which say what each node is meant to do, and with the open sizes,
// where each node that would spoil them is repaired before its readers see it.
#include "core/by_hand/baked_sizes.h"

#include "core/base/error.h"
#include "core/operators/shape_rules.h"
#include "core/shapes/inference.h"
#include "core/verify/demands.h"

#include <algorithm>

namespace fuselens {
namespace {

class SizeFinder {
public:
    SizeFinder(const Model& fixed, const Model& open, const std::vector<std::string>& batches)
        : old_(fixed), now_(open), growth_(batches) {
        inferFacts(old_);
        for (const ValueId id : open[Model::mainGraph].inputs)
            growth_.note(old_[id].facts, now_[id].facts);
    }

    BakedSizes run() {
        inferFacts(now_, ConstantEvaluation::ShapeArithmetic, [this](NodeId id) { visit(id); });
        BakedSizes found{{std::from_range, repairs_}, suspicion_};
        std::ranges::stable_sort(found.repairs, {}, [this](const auto& repair) { return now_[repair.first].position; });
        return found;
    }

private:
    bool readsAny(const Node& node, bool (Growth::*has)(const Dim&) const) const {
        return std::ranges::any_of(now_.inputFacts(node), [&](const Facts* input) {
            return input && input->shape &&
                   std::ranges::any_of(*input->shape, [&](const Dim& size) { return (growth_.*has)(size); });
        });
    }

    std::string onlyAtOldSize(NodeId id) const {
        return formatted("the {} node {} works only at the old size, which is part of its other inputs",
                         printable(now_[id].op), quote(now_.label(id)));
    }

    void visit(NodeId id) {
        const Node node = now_[id];
        repairs_.erase(id);
        // What holds in a function depends on the call.
        if (readsAny(node, &Growth::has) && node.output(0) && node.bodies().empty() &&
            now_.rootOf(node.graph) == Model::mainGraph) {
            repair(id, node);
            if (!repairs_.contains(id) && node.graph == Model::mainGraph)
                requireFit(id, node);
            if (suspicion_.empty() && mixesSamples(node))
                suspicion_ = formatted("the {} node {} mixes the samples of a batch, or drops some. If the axis counts "
                                       "no samples, give it a name with {} or {} in it",
                                       printable(node.op), quote(now_.label(id)), quote("seq"), quote("len"));
        }
        for (const ValueId output : node.outputs)
            if (output)
                growth_.note(old_[output].facts, now_[output].facts);
    }

    void repair(NodeId id, const Node& node) {
        if (auto found = SizeRepair::of(old_, now_, node, growth_)) {
            for (const auto [output, facts] : std::views::zip(node.outputs, found->results))
                if (output)
                    now_.editFacts(output) = facts;
            if (found->isGuess && suspicion_.empty())
                suspicion_ = onlyAtOldSize(id);
            repairs_[id] = std::move(*found);
        }
    }

    void requireFit(NodeId id, const Node& node) const {
        std::vector<Demand> demands = openDemands(now_, node);
        if (const auto& from = now_[node.input(0)].facts.shape;
            node.is("Reshape") && from && now_[node.output(0)].facts.sizes())
            for (const Dim& size : *from)
                demands.push_back({size, product(*now_[node.output(0)].facts.shape)});
        for (const auto& [a, b] : demands)
            if ((a.value() && growth_.has(b)) || (b.value() && growth_.has(a)))
                throw Error("{}", onlyAtOldSize(id));
    }

    bool mixesSamples(const Node& node) const {
        if (!readsAny(node, &Growth::hasBatch) || node.is("Shape") || node.is("Size"))
            return false;
        const auto keeps = [this](ValueId id) {
            const auto& shape = id ? now_[id].facts.shape : std::nullopt;
            return id && (!shape || std::ranges::any_of(*shape, [this](const Dim& size) {
                       return growth_.hasBatch(size) || size.text() == "?";
                   }));
        };
        const Shape first = node.input(0) ? now_[node.input(0)].facts.shape.value_or(Shape()) : Shape();
        const std::int64_t axis = node.integer("axis", node.opset < 13 ? 1 : -1);
        const bool isAlongBatch = node.op.ends_with("oftmax") && axis < std::ssize(first) &&
                                  axis >= -std::ssize(first) &&
                                  growth_.hasBatch(first[shapes::axisIndex(axis, first.size())]);
        return isAlongBatch || std::ranges::none_of(node.outputs, keeps);
    }

    Draft old_;
    Draft now_;
    Growth growth_;
    std::map<NodeId, SizeRepair> repairs_;
    std::string suspicion_;
};

} // namespace

BakedSizes BakedSizes::find(const Model& fixed, const Model& open, const std::vector<std::string>& batches) {
    return SizeFinder(fixed, open, batches).run();
}

} // namespace fuselens
