#include "core/model/transaction/patch.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

namespace fuselens {
namespace {

/// Counts readers as they would be after a patch, and follows what falls unread.
class Garbage {
public:
    Garbage(const Model& model, const Patch& patch) : model_(model), inlined_(patch.inlined) {
        for (const Patch::NewNode& added : patch.nodes)
            for (const Patch::Operand& input : added.inputs)
                gain(input);
        for (const Patch::Move& move : patch.moves) {
            gain(move.to);
            lose(model[move.use.node].inputs[move.use.input]);
        }
        for (const Patch::NewValue& value : patch.values)
            if (value.redefines) {
                redefined_.insert(value.redefines);
                candidates_.push_back(model[value.redefines].producer);
            }
        if (patch.forward) {
            gain(patch.forward->to);
            redefined_.insert(patch.forward->from);
        }
        if (inlined_)
            for (const auto [result, given] : std::views::zip(model[patch.site].outputs, model[inlined_].outputs)) {
                gain(result && model.isRead(result) ? given : ValueId());
                redefined_.insert(result);
            }
        candidates_.push_back(patch.site);
        while (!candidates_.empty()) {
            const NodeId id = candidates_.back();
            candidates_.pop_back();
            if (std::ranges::none_of(model[id].outputs, [this](ValueId output) { return needsOldProducer(output); }))
                remove(id);
        }
    }

    std::vector<NodeId> nodes;

private:
    void gain(const Patch::Operand& operand) {
        if (const auto* value = std::get_if<ValueId>(&operand); value && *value)
            ++gained_[*value];
    }

    void lose(ValueId value) {
        if (!value)
            return;
        --gained_[value];
        if (model_[value].producer)
            candidates_.push_back(model_[value].producer);
    }

    bool needsOldProducer(ValueId id) {
        return id && !redefined_.contains(id) && model_.hasMoreUsesThan(id, -gained_[id] - model_[id].outputCount);
    }

    void remove(NodeId id) {
        if (model_[id].removed || !gone_.insert(id).second)
            return;
        nodes.push_back(id);
        for (const ValueId input : model_[id].inputs)
            lose(input);
        for (const GraphId body : model_[id].bodies()) {
            for (const ValueId output : model_[body].outputs)
                lose(output);
            if (body != inlined_)
                for (const NodeId inner : model_.nodesOfBody(body))
                    remove(inner);
        }
    }

    const Model& model_;
    GraphId inlined_;
    // Most patches are small, and there are many.
    std::array<std::byte, 4096> buffer_;
    std::pmr::monotonic_buffer_resource memory_{buffer_.data(), buffer_.size()};
    std::pmr::unordered_map<ValueId, std::int64_t> gained_{&memory_};
    std::pmr::unordered_set<ValueId> redefined_{&memory_};
    std::pmr::unordered_set<NodeId> gone_{&memory_};
    std::pmr::vector<NodeId> candidates_{&memory_};
};

} // namespace

bool canForward(const Model& model, ValueId from, ValueId to) {
    const auto isOtherResult = [&](ValueId id) { return id && id != from && model.isRead(id); };
    const Value& other = model[to];
    return std::ranges::none_of(model.producerOf(from)->outputs, isOtherResult) &&
           (model[from].outputCount == 0 ||
            (other.producer && !other.stored && other.outputCount == 0 && other.graph == model[from].graph));
}

std::vector<NodeId> nodesRemovedBy(const Model& model, const Patch& patch) {
    return Garbage(model, patch).nodes;
}

} // namespace fuselens
