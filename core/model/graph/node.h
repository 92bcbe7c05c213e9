// A node of a graph, and its attributes.
#pragma once

#include "core/model/graph/ids.h"
#include "core/model/graph/tensor.h"

namespace onnx {
class NodeProto;
} // namespace onnx

namespace fuselens {

inline constexpr std::string_view microsoftDomain = "com.microsoft";

struct Attribute {
    /// Stands for an attribute of the function that the node is in.
    struct Reference {
        std::string name;

        bool operator==(const Reference&) const = default;
    };
    /// A kind that the core does not read, such as a type or a sparse tensor.
    struct Opaque {
        bool operator==(const Opaque&) const = default;
    };

    using Value = std::variant<Opaque, Reference, std::int64_t, float, std::string, Integers, std::vector<float>,
                               std::vector<std::string>, TensorPtr, std::vector<GraphId>>;

    std::string name;
    Value value;

    std::string text() const;
    /// The attribute's numbers as a tensor. Null if it holds none.
    TensorPtr tensor() const;
};

/// How a fused node came about. Removed nodes stay in the model's arena, so they can still be shown.
struct Origin {
    std::string fusion;
    std::vector<NodeId> replaced;
};

struct Definition;

struct Node {
    std::string op;
    /// Empty for standard operators.
    std::string domain;
    std::string overload;
    std::string name;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<Attribute> attributes;
    GraphId graph;
    /// The standard opset that the node is written for. A fused node may need a later one than its graph has.
    int opset = 0;
    /// The node's place in topological order: never less than that of a producer, though several nodes may share one.
    /// It starts as the index in the file, and a fused node takes the position of the node it replaced.
    std::uint32_t position = 0;
    bool removed = false;
    /// The message from the file, from which uninterpreted fields are written back. Null for added nodes.
    const onnx::NodeProto* source = nullptr;
    /// Owns `source` once that has been edited.
    std::shared_ptr<const onnx::NodeProto> editedSource;
    /// For a node that a step has made, the message that holds the metadata of the node that it stands for.
    std::shared_ptr<const onnx::NodeProto> inherited;
    std::shared_ptr<const Origin> origin;
    /// Set only if a user's rule made the node, with an operator that is otherwise unknown.
    std::shared_ptr<const Definition> definition;

    bool is(std::string_view standardOp) const { return domain.empty() && op == standardOp; }
    /// As in ONNX text: "Add", "com.microsoft.BiasGelu".
    std::string fullOp() const { return domain.empty() ? op : domain + "." + op; }
    ValueId input(std::size_t index) const { return index < inputs.size() ? inputs[index] : ValueId(); }
    ValueId output(std::size_t index) const { return index < outputs.size() ? outputs[index] : ValueId(); }
    /// The graphs in its attributes.
    std::vector<GraphId> bodies() const;
    /// Whether an attribute is known only where the enclosing function is called.
    bool hasReferences() const;

    template <typename T>
    const T* find(std::string_view attribute) const {
        for (const Attribute& candidate : attributes)
            if (candidate.name == attribute)
                return std::get_if<T>(&candidate.value);
        return nullptr;
    }

    std::int64_t integer(std::string_view attribute, std::int64_t absent) const {
        const auto* found = find<std::int64_t>(attribute);
        return found ? *found : absent;
    }
    float real(std::string_view attribute, float absent) const {
        const auto* found = find<float>(attribute);
        return found ? *found : absent;
    }
    std::string text(std::string_view attribute, const std::string& absent) const {
        const auto* found = find<std::string>(attribute);
        return found ? *found : absent;
    }
};

} // namespace fuselens
