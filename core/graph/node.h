#pragma once

#include "core/graph/ids.h"
#include "core/graph/tensor.h"

namespace onnx {
class NodeProto;
} // namespace onnx

namespace fuselens {

inline constexpr std::string_view microsoftDomain = "com.microsoft";

struct Attribute {
    /// Stands for an attribute of the function that the node is in.
    struct Reference {
        std::string name;
    };
    /// A kind that the core does not read, such as a type or a sparse tensor.
    struct Opaque {};

    std::string name;
    std::variant<Opaque, Reference, std::int64_t, float, std::string, Integers, std::vector<float>,
                 std::vector<std::string>, TensorPtr, std::vector<GraphId>>
        value;

    std::string text() const;
};

/// How a fused node came about. Removed nodes stay in the model's arena, so they can still be shown.
struct Origin {
    std::string fusion;
    std::vector<NodeId> replaced;
};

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
    /// The standard opset that the node is written for. A fused node may be ahead of its graph.
    int opset = 0;
    /// Its place in the file, or that of the node it replaced.
    std::uint32_t position = 0;
    bool removed = false;
    /// What the file held, which is written back with all that we do not interpret. Null for added nodes.
    const onnx::NodeProto* source = nullptr;
    std::shared_ptr<const Origin> origin;

    bool is(std::string_view standardOp) const { return domain.empty() && op == standardOp; }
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
};

} // namespace fuselens
