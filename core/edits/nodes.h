// The edits that change a single node or constant.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

/// Removes a node, and connects its readers to its first computed input.
struct RemoveNode {
    static constexpr auto key = "remove";
    Place node;

    Fields fields() { return {{"node", &node}}; }
    std::string description() const { return "Remove " + printable(node.name); }
};
Claim apply(Model& model, const RemoveNode& edit);

struct Rewire {
    static constexpr auto key = "rewire";
    Place node;
    std::uint32_t input = 0;
    /// Without a name, the input is omitted.
    Place value;

    Fields fields() { return {{"node", &node}, {"input", &input}, {"value", &value}}; }
    std::string description() const {
        return formatted("Give {} {} as input {}", printable(node.name),
                         value.name.empty() ? "nothing" : printable(value.name), input);
    }
};
Claim apply(Model& model, const Rewire& edit);

/// Inserts a node after a value. All readers of the value then read the new node's result.
struct InsertNode {
    static constexpr auto key = "insert";
    Place after;
    std::string op;
    /// The inputs after the first. Each is the name of a value, a number, a list of numbers, or "" to omit it.
    std::vector<std::string> inputs;
    Texts attributes;

    Fields fields() { return {{"after", &after}, {"op", &op}, {"inputs", &inputs}, {"attributes", &attributes}}; }
    std::string description() const { return formatted("Insert {} after {}", printable(op), printable(after.name)); }
};
Claim apply(Model& model, const InsertNode& edit);

/// Sets attributes of a node. An empty text removes the attribute.
struct SetAttributes {
    static constexpr auto key = "set";
    Place node;
    Texts attributes;

    Fields fields() { return {{"node", &node}, {"attributes", &attributes}}; }
    std::string description() const {
        return formatted("Set {} of {}", printable(joined(attributes | std::views::keys, ", ")), printable(node.name));
    }
};
Claim apply(Model& model, const SetAttributes& edit);

struct ReplaceConstant {
    static constexpr auto key = "constant";
    Place value;
    /// The new data is in this `.npy` file, or else in `numbers`, such as "[1, 2]".
    std::string file;
    std::string numbers;
    /// Caches the file's data, so that redoing the step gives the same result even if the file has changed.
    std::shared_ptr<TensorPtr> loaded = std::make_shared<TensorPtr>();

    Fields fields() { return {{"value", &value}, {"file", &file}, {"numbers", &numbers}}; }
    std::string description() const { return "Replace the data of " + printable(value.name); }
};
Claim apply(Model& model, const ReplaceConstant& edit);

} // namespace fuselens::edits
