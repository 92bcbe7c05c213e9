// Value numbering: each value gets a description in terms of its inputs' first twins.

#include "core/match/twins.h"

#include "core/graph/order.h"

#include <algorithm>

namespace fuselens {
namespace {

template <typename T>
void append(std::string& key, const T& item) {
    if constexpr (std::ranges::range<T>) {
        append(key, std::ranges::size(item));
        for (const auto& element : item)
            append(key, element);
    } else {
        key.append(reinterpret_cast<const char*>(&item), sizeof item);
    }
}

bool isSmall(const TensorPtr& tensor) {
    return tensor && tensor->count() <= Facts::elementLimit && tensor->isReadable();
}

/// Describes a value by what it holds. False if that is not known.
bool appendContents(std::string& key, const Facts& facts) {
    if (!facts.elements && !isSmall(facts.constant))
        return false;
    append(key, facts.type);
    append(key, *facts.shape | std::views::transform(&Dim::hash));
    if (facts.elements)
        append(key, *facts.elements | std::views::transform(&Dim::hash));
    else
        append(key, facts.constant->bytes());
    return true;
}

struct AttributeAppender {
    std::string& key;

    bool operator()(const Attribute::Opaque& /*unused*/) const { return false; }
    bool operator()(const Attribute::Reference& /*unused*/) const { return false; }
    bool operator()(const std::vector<GraphId>& /*unused*/) const { return false; }
    bool operator()(const TensorPtr& tensor) const { return isSmall(tensor) && appendContents(key, Facts::of(tensor)); }
    bool operator()(const auto& value) const {
        append(key, value);
        return true;
    }
};

/// Runtimes want each quantised operator to have its own DequantizeLinear.
bool mayBeShared(const Node& node) {
    const bool isKnown = node.domain.empty() || node.domain == microsoftDomain;
    return isKnown && node.outputs.size() == 1 && !node.op.starts_with("Random") && !node.op.contains("Dropout") &&
           node.op != "Bernoulli" && node.op != "Multinomial" && !node.op.ends_with("uantizeLinear");
}

std::unordered_map<ValueId, ValueId> findEarliest(const Model& model) {
    std::unordered_map<ValueId, ValueId> earliest;
    const auto describe = [&](std::string& key, const Node& node) {
        append(key, node.domain + "." + node.op);
        append(key, node.opset);
        for (const ValueId input : node.inputs) {
            key += ',';
            if (!input || !appendContents(key, model[input].facts))
                append(key += '=', earliest.contains(input) ? earliest[input] : input);
        }
        return std::ranges::all_of(node.attributes, [&](const Attribute& attribute) {
            append(key, attribute.name);
            return std::visit(AttributeAppender{key}, attribute.value);
        });
    };
    const Order order(model);
    for (const GraphId graph : model.graphs()) {
        std::unordered_map<std::string, ValueId> seen;
        for (const NodeId id : order.nodesOf(graph)) {
            const Node& node = model[id];
            const ValueId value = mayBeShared(node) ? node.outputs.front() : ValueId();
            if (!value || model[value].facts.constant || model[value].facts.integers())
                continue;
            if (std::string key; appendContents(key, model[value].facts) || describe(key += '!', node))
                if (const auto [entry, isFirst] = seen.try_emplace(std::move(key), value); !isFirst)
                    earliest[value] = entry->second;
        }
    }
    return earliest;
}

} // namespace

ValueId Twins::of(const Model& model, ValueId value) {
    if (!earliest_)
        earliest_ = findEarliest(model);
    const auto found = earliest_->find(value);
    if (found == earliest_->end() || model[found->second].removed)
        return {};
    // Of two equal chains only the starts count, so that each match is small. The rest follows as they are applied.
    const auto isShared = [&](ValueId a, ValueId b) {
        return a == b || (a && (model[a].facts.elements || model[a].facts.constant));
    };
    const bool isStart =
        model[value].facts.elements ||
        std::ranges::equal(model.producerOf(value)->inputs, model.producerOf(found->second)->inputs, isShared);
    return isStart ? found->second : ValueId();
}

} // namespace fuselens
