#include "core/compare/diff/likeness.h"

#include "core/base/text.h"
#include "core/model/proto/schema.h"
#include "core/model/proto/source_protos.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

/// A node, with the defaults of the function that it calls.
struct Holder {
    const Model& model;
    const Node& node;
    std::vector<Attribute> defaults;

    Attribute operator[](const std::string& name) const {
        for (const auto* list : {&node.attributes, &defaults})
            if (const auto found = std::ranges::find(*list, name, &Attribute::name); found != list->end())
                return *found;
        return defaultOf(node, name);
    }

    std::string text(const std::string& name) const {
        const auto has = [&](const auto& list) { return std::ranges::contains(list, name, &Attribute::name); };
        return has(node.attributes) || has(defaults) ? (*this)[name].text() : "absent";
    }
};

std::vector<std::string> changesBetween(const Holder& x, const Holder& y) {
    std::set<std::string> names;
    for (const auto* list : {&x.node.attributes, &x.defaults, &y.node.attributes, &y.defaults})
        names.insert_range(*list | std::views::transform(&Attribute::name));
    std::vector<std::string> changes;
    for (const std::string& name : names) {
        const auto areEqual = [&]<typename T, typename U>(const T& p, const U& q) {
            if constexpr (!std::same_as<T, U>)
                return false;
            else if constexpr (std::same_as<T, TensorPtr>)
                return holdSameData(*p, *q);
            else if constexpr (std::same_as<T, Attribute::Reference>)
                return p.name == q.name;
            else if constexpr (std::same_as<T, Attribute::Opaque>)
                return contentsOf(x.model, x.node, name) == contentsOf(y.model, y.node, name);
            else if constexpr (std::same_as<T, std::vector<GraphId>>)
                return p.size() == q.size();
            else
                return p == q;
        };
        if (!std::visit(areEqual, x[name].value, y[name].value))
            changes.push_back(formatted("{} {} → {}", printable(name), x.text(name), y.text(name)));
    }
    return changes;
}

} // namespace

bool holdSameData(const Tensor& a, const Tensor& b, const Progress& progress) {
    constexpr std::int64_t piece = 1 << 20;
    if (&a == &b || a.type != b.type || a.dims != b.dims)
        return &a == &b;
    if (bitsOf(a.type) < 8)
        return a.bytes() == b.bytes();
    for (std::int64_t done = 0; done < a.byteCount(); done += piece) {
        progress("Comparing weights", 0, 0);
        if (const auto length = std::min(piece, a.byteCount() - done); a.bytes(done, length) != b.bytes(done, length))
            return false;
    }
    return true;
}

std::vector<std::string> attributeChanges(const Model& first, const Node& x, const Model& second, const Node& y) {
    const auto holder = [](const Model& model, const Node& node) {
        const GraphId function = model.calledBy(node);
        return Holder{model, node, function ? defaultsOf(model, function) : std::vector<Attribute>()};
    };
    return changesBetween(holder(first, x), holder(second, y));
}

std::vector<std::string> defaultChanges(const Model& first, GraphId x, const Model& second, GraphId y) {
    const Node none;
    return changesBetween({first, none, defaultsOf(first, x)}, {second, none, defaultsOf(second, y)});
}

} // namespace fuselens
