// fuselens-checker reads a model from the socket that is its standard input, and answers with the complaint of ONNX's
// full checker, or "". It is a separate process because even a small file can make the checker take unbounded time and
// memory.
#include "core/base/channel.h"
#include "core/base/process.h"

#include <onnx/checker.h>
#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <set>
#include <unordered_map>

namespace {

/// Adds the names that a node mentions at any depth. The result is the number of its bodies.
int addNames(const onnx::NodeProto& node, std::set<std::string>& names) {
    int bodies = 0;
    names.insert_range(node.input());
    names.insert_range(node.output());
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        bodies += attribute.has_g() ? 1 : 0;
        for (const onnx::ValueInfoProto& output : attribute.g().output())
            names.insert(output.name());
        for (const onnx::NodeProto& inner : attribute.g().node())
            bodies += addNames(inner, names);
    }
    return bodies;
}

/// Runs libonnx's shape inference piece by piece. Inference copies all values of a graph for each body in it, which is
/// quadratic. Given a few bodies at a time, with only the values that their nodes mention, it takes linear time.
class Pieces {
public:
    explicit Pieces(onnx::ModelProto model) : model_(std::move(model)) {
        nodes_.Swap(model_.mutable_graph()->mutable_node());
    }

    bool pass() try {
        infer();
        whole_.Swap(model_.mutable_graph());
        for (const auto* infos : {&whole_.value_info(), &whole_.input(), &whole_.output()})
            learn(*infos);
        for (const onnx::TensorProto& tensor : whole_.initializer())
            *definitions_[tensor.name()].add_initializer() = tensor;
        for (const onnx::SparseTensorProto& tensor : whole_.sparse_initializer())
            *definitions_[tensor.values().name()].add_sparse_initializer() = tensor;
        for (int next = 0; next < nodes_.size();)
            next = inferPieceFrom(next);
        return true;
    } catch (const std::exception&) {
        return false;
    }

private:
    static constexpr int bodiesPerPiece = 64;

    void infer() {
        onnx::shape_inference::InferShapes(model_, onnx::OpSchemaRegistry::Instance(),
                                           onnx::ShapeInferenceOptions(true, 1, false));
    }

    void learn(const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& infos) {
        for (const onnx::ValueInfoProto& info : infos) {
            definitions_[info.name()].clear_value_info();
            *definitions_[info.name()].add_value_info() = info;
        }
    }

    int inferPieceFrom(int first) {
        std::set<std::string> names;
        int end = first;
        for (int bodies = 0; end < nodes_.size() && bodies < bodiesPerPiece; ++end)
            bodies += addNames(nodes_[end], names);
        onnx::GraphProto& piece = *model_.mutable_graph();
        piece.Clear();
        for (const std::string& name : names)
            piece.MergeFrom(definitions_[name]);
        for (int i = first; i < end; ++i) {
            if (nodes_[i].op_type() == "Constant" && nodes_[i].output_size() == 1)
                *definitions_[nodes_[i].output(0)].add_node() = nodes_[i];
            *piece.add_node() = std::move(nodes_[i]);
        }
        infer();
        learn(piece.value_info());
        return end;
    }

    onnx::ModelProto model_;
    onnx::GraphProto whole_;
    google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes_;
    /// What a piece needs of each value that it mentions: its type and its data.
    std::unordered_map<std::string, onnx::GraphProto> definitions_;
};

/// A shortcut for models with many bodies. If it fails, the full check still runs, and that check is more lenient.
bool passesInPieces(const onnx::ModelProto& model) {
    constexpr int manyBodies = 500;
    int bodies = 0;
    for (const onnx::NodeProto& node : model.graph().node())
        for (const onnx::AttributeProto& attribute : node.attribute())
            bodies += attribute.has_g() ? 1 : 0;
    if (bodies < manyBodies)
        return false;
    onnx::checker::check_model(model, false);
    return Pieces(model).pass();
}

} // namespace

int main() try {
    fuselens::exitWithParent();
    onnx::OpSchemaRegistry::Schema("Identity"); // sets up the operators while the core makes the message
    fuselens::Channel channel(0, "Fuselens");
    onnx::ModelProto model;
    if (!model.ParseFromString(channel.readBytes()))
        return 1;
    try {
        if (!passesInPieces(model))
            onnx::checker::check_model(model, true);
        channel.write("");
    } catch (const std::exception& complaint) {
        channel.write(complaint.what());
    }
    channel.flush();
} catch (...) {
    return 1;
}
