#include "core/edits/place.h"

#include "core/base/error.h"

#include <algorithm>

namespace fuselens {
namespace {

class NodeNames {
public:
    explicit NodeNames(const Model& model) : model_(model) {
        for (const NodeId id : model.nodes())
            if (!model[id].name.empty())
                named_[model[id].name].push_back(id);
    }

    /// The nodes called `name`. Producers of values with that name follow if there are none, or if `saysWhich` is set.
    std::vector<NodeId> candidates(const std::string& name, bool saysWhich) const {
        std::vector<NodeId> nodes = named_.contains(name) ? named_.at(name) : std::vector<NodeId>();
        if (!nodes.empty() && !saysWhich)
            return nodes;
        for (const ValueId id : model_.valuesNamed(name))
            if (model_[id].producer)
                nodes.push_back(model_[id].producer);
        return nodes;
    }

    Place placeOf(NodeId id) const {
        const Node& node = model_[id];
        std::vector<std::string> names{node.name};
        for (const ValueId output : node.outputs)
            if (output)
                names.push_back(model_[output].name);
        for (const std::string& name : names)
            if (candidates(name, false) == std::vector{id})
                return {name};
        for (const std::string& name : names)
            if (const auto all = candidates(name, true); std::ranges::contains(all, id))
                return {name, std::ranges::find(all, id) - all.begin()};
        throw Error("this {} node has neither a name nor a result", printable(node.op));
    }

private:
    const Model& model_;
    std::unordered_map<std::string_view, std::vector<NodeId>> named_;
};

template <typename IdType>
IdType chosen(const Model& model, const Place& place, std::vector<IdType> candidates, const char* kind) {
    if (place.which.value_or(0) >= candidates.size())
        throw Error("the model has no {} {}", kind, quote(place.name));
    if (place.which || candidates.size() == 1)
        return candidates[place.which.value_or(0)];
    const std::size_t count = candidates.size();
    std::erase_if(candidates, [&](IdType id) { return model[id].graph != Model::mainGraph; });
    if (candidates.size() != 1)
        throw Error("{} {}s are called {}; pick one in the window", count, kind, quote(place.name));
    return candidates.front();
}

} // namespace

Place Place::of(const Model& model, ValueId value) {
    const std::vector<ValueId> all = model.valuesNamed(model[value].name);
    return {model[value].name,
            all.size() == 1 ? std::nullopt : std::optional<std::size_t>(std::ranges::find(all, value) - all.begin())};
}

Place Place::of(const Model& model, NodeId node) {
    return NodeNames(model).placeOf(node);
}

std::vector<Place> Place::of(const Model& model, const std::vector<NodeId>& nodes) {
    const NodeNames names(model);
    return {std::from_range, nodes | std::views::transform([&](NodeId id) { return names.placeOf(id); })};
}

ValueId Place::valueIn(const Model& model) const {
    return chosen(model, *this, model.valuesNamed(name), "value");
}

NodeId Place::nodeIn(const Model& model) const {
    return nodesAt(model, {*this}).front();
}

std::vector<NodeId> nodesAt(const Model& model, const std::vector<Place>& places) {
    const NodeNames names(model);
    const auto nodeAt = [&](const Place& place) {
        return chosen(model, place, names.candidates(place.name, place.which.has_value()), "node");
    };
    return {std::from_range, places | std::views::transform(nodeAt)};
}

} // namespace fuselens
