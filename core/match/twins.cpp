// Of two equal chains only the starts are twins, so that each match is small. The rest follows as they are applied.

#include "core/match/twins.h"

#include "core/graph/order.h"

#include <algorithm>

namespace fuselens {
namespace {

template <typename T>
void append(std::string& key, const T& item) {
    if constexpr (std::same_as<T, std::string>) {
        append(key, item.size());
        key += item;
    } else if constexpr (std::ranges::range<T>) {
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

/// Writes what the value holds, or else how it is computed. False if it can have no twin.
bool describe(std::string& key, const Model& model, ValueId value) {
    const Node* node = model.has(value) ? model.producerOf(value) : nullptr;
    if (!node || !mayBeShared(*node) || model[value].facts.constant || model[value].facts.integers())
        return false;
    key.clear();
    append(key, node->graph);
    if (appendContents(key, model[value].facts))
        return true;
    append(key += '!', node->domain);
    append(key, node->op);
    append(key, node->opset);
    // A computed input counts as itself, whatever it holds: it may depend on the twin, which would close a cycle.
    for (const ValueId input : node->inputs) {
        key += ',';
        if (!input || !model[input].isStoredConstant() || !appendContents(key, model[input].facts))
            append(key += '=', input);
    }
    return std::ranges::all_of(node->attributes, [&](const Attribute& attribute) {
        append(key, attribute.name);
        return std::visit(AttributeAppender{key}, attribute.value);
    });
}

} // namespace

ValueId Twins::of(const Model& model, ValueId value) {
    const auto key = [this] { return std::hash<std::string>()(description_); };
    const auto precedes = [&](ValueId a, ValueId b) {
        return std::pair(model.producerOf(a)->position, a) < std::pair(model.producerOf(b)->position, b);
    };
    if (!firsts_) {
        firsts_.emplace();
        const Order order(model);
        for (const GraphId graph : model.graphs())
            for (const NodeId id : order.nodesOf(graph))
                if (const ValueId result = model[id].output(0); describe(description_, model, result))
                    if (ValueId& first = firsts_->try_emplace(key(), result).first->second;
                        !model[result].facts.elements && precedes(result, first))
                        first = result;
    }
    if (!describe(description_, model, value))
        return {};

    // A value may be computed from one with equal contents, so only the order at the start tells which is first.
    const bool isByContents = model[value].facts.elements.has_value();
    ValueId& first = (*firsts_)[key()];
    if (std::string other; first != value && describe(other, model, first) && other == description_ &&
                           (isByContents || precedes(first, value)))
        return first;
    if (!isByContents)
        first = value;
    return {};
}

} // namespace fuselens
