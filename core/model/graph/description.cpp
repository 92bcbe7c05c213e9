#include "core/model/graph/description.h"

#include <algorithm>

namespace fuselens::description {
namespace {

bool isSmallTensor(const TensorPtr& tensor) {
    return tensor && tensor->count() <= Facts::elementLimit && tensor->isReadable();
}

struct AttributeAppender {
    std::string& key;

    bool operator()(const Attribute::Opaque& /*unused*/) const { return false; }
    bool operator()(const Attribute::Reference& /*unused*/) const { return false; }
    bool operator()(const std::vector<GraphId>& /*unused*/) const { return false; }
    bool operator()(const TensorPtr& tensor) const {
        return isSmallTensor(tensor) && appendContents(key, Facts::of(tensor));
    }
    bool operator()(const auto& value) const {
        append(key, value);
        return true;
    }
};

} // namespace

bool appendContents(std::string& key, const Facts& facts) {
    if (!facts.elements && !isSmallTensor(facts.constant))
        return false;
    append(key, facts.type);
    append(key, *facts.shape | std::views::transform(&Dim::hash));
    if (facts.elements)
        append(key, *facts.elements | std::views::transform(&Dim::hash));
    else
        append(key, facts.constant->bytes());
    return true;
}

bool appendOperation(std::string& key, const Node& node) {
    if (node.definition)
        return false;
    append(key, node.domain);
    append(key, node.op);
    append(key, node.opset);
    append(key, node.attributes.size());
    return std::ranges::all_of(node.attributes, [&](const Attribute& attribute) {
        append(key, attribute.name);
        append(key, attribute.value.index());
        return std::visit(AttributeAppender{key}, attribute.value);
    });
}

} // namespace fuselens::description
