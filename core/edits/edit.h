// What a user can change by hand. An edit is plain data, in the words that the user typed. `key` and `fields` say what
// a recipe calls it and its parts.
#pragma once

#include "core/edits/place.h"

namespace fuselens {
namespace edits {

using Texts = std::map<std::string, std::string>;

/// By input, sizes such as "batch,3,224,224".
struct SetShapes {
    static constexpr auto key = "shapes";
    Texts shapes;
    /// By node, or "*" for all others, what a constant means that may be the old size: "keep", "follow" or "scale".
    Texts baked;
    void fields(this auto& self, auto&& field) {
        field("shapes", self.shapes);
        field("baked", self.baked);
    }
};
struct Rename {
    static constexpr auto key = "rename";
    Place from;
    std::string to;
    /// "value", "node" or "dimension". Without it, the first of these that has the name is meant.
    std::string kind;
    void fields(this auto& self, auto&& field) {
        field("from", self.from);
        field("to", self.to);
        field("kind", self.kind);
    }
};
/// These become inputs. Of the others, those stay that are still read.
struct CutAtInputs {
    static constexpr auto key = "inputs";
    std::vector<Place> values;
    void fields(this auto& self, auto&& field) { field("values", self.values); }
};
/// These become the only outputs.
struct CutAtOutputs {
    static constexpr auto key = "outputs";
    std::vector<Place> values;
    void fields(this auto& self, auto&& field) { field("values", self.values); }
};
struct AddOutput {
    static constexpr auto key = "add_output";
    Place value;
    void fields(this auto& self, auto&& field) { field("value", self.value); }
};
struct DropOutput {
    static constexpr auto key = "drop_output";
    Place value;
    void fields(this auto& self, auto&& field) { field("value", self.value); }
};
/// Of an input or an output.
struct SetType {
    static constexpr auto key = "type";
    Place value;
    std::string type;
    void fields(this auto& self, auto&& field) {
        field("value", self.value);
        field("type", self.type);
    }
};
/// The nodes work on another type, between Casts.
struct ComputeIn {
    static constexpr auto key = "compute_in";
    std::vector<Place> nodes;
    std::string type;
    void fields(this auto& self, auto&& field) {
        field("nodes", self.nodes);
        field("type", self.type);
    }
};
struct RemoveNode {
    static constexpr auto key = "remove";
    Place node;
    void fields(this auto& self, auto&& field) { field("node", self.node); }
};
struct Rewire {
    static constexpr auto key = "rewire";
    Place node;
    std::uint32_t input = 0;
    /// Without a name, the input is omitted.
    Place value;
    void fields(this auto& self, auto&& field) {
        field("node", self.node);
        field("input", self.input);
        field("value", self.value);
    }
};
/// All that read the value read the new node instead.
struct InsertNode {
    static constexpr auto key = "insert";
    Place after;
    std::string op;
    /// Those after the first. Each is the name of a value, a number, a list of numbers, or "" to omit it.
    std::vector<std::string> inputs;
    Texts attributes;
    void fields(this auto& self, auto&& field) {
        field("after", self.after);
        field("op", self.op);
        field("inputs", self.inputs);
        field("attributes", self.attributes);
    }
};
/// An empty text removes the attribute.
struct SetAttributes {
    static constexpr auto key = "set";
    Place node;
    Texts attributes;
    void fields(this auto& self, auto&& field) {
        field("node", self.node);
        field("attributes", self.attributes);
    }
};
struct ReplaceConstant {
    static constexpr auto key = "constant";
    Place value;
    /// Either an `.npy` file, or numbers.
    std::string file;
    std::string numbers;
    /// What the file held when it was first read, so that the step stays the same if that changes.
    std::shared_ptr<TensorPtr> loaded = std::make_shared<TensorPtr>();
    void fields(this auto& self, auto&& field) {
        field("value", self.value);
        field("file", self.file);
        field("numbers", self.numbers);
    }
};
/// An empty text removes the entry.
struct SetMetadata {
    static constexpr auto key = "metadata";
    Texts entries;
    void fields(this auto& self, auto&& field) { field("entries", self.entries); }
};
struct SetOpset {
    static constexpr auto key = "opset";
    /// What ONNX Runtime runs.
    static constexpr int earliest = 7;
    static constexpr int latest = 28;
    int opset = 0;
    void fields(this auto& self, auto&& field) { field("opset", self.opset); }
};
/// Without nodes, it takes all that are outside the standard.
struct Unfuse {
    static constexpr auto key = "unfuse";
    std::vector<Place> nodes;
    void fields(this auto& self, auto&& field) { field("nodes", self.nodes); }
};

/// Lowers the precision `to` float16, int8 or int4. Without nodes, it takes all that have such a form.
struct Shrink {
    static constexpr auto key = "shrink";
    std::string to;
    std::vector<Place> nodes;
    /// By value, as in "[-1.5, 6]".
    Texts ranges;
    void fields(this auto& self, auto&& field) {
        field("to", self.to);
        field("nodes", self.nodes);
        field("ranges", self.ranges);
    }
};

} // namespace edits

using Edit = std::variant<edits::SetShapes, edits::Rename, edits::CutAtInputs, edits::CutAtOutputs, edits::AddOutput,
                          edits::DropOutput, edits::SetType, edits::ComputeIn, edits::RemoveNode, edits::Rewire,
                          edits::InsertNode, edits::SetAttributes, edits::ReplaceConstant, edits::SetMetadata,
                          edits::SetOpset, edits::Unfuse, edits::Shrink>;

/// "Rename x to image".
std::string describe(const Edit& edit);

} // namespace fuselens
