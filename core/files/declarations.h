#pragma once

#include "core/model/proto/protos.h"
#include "core/model/transaction/names.h"

#include <set>

namespace fuselens {

/// Brings what a file declares of its inputs, outputs and other values in line with a model that has been changed.
class Declarations {
public:
    Declarations(const Model& model, const ValueNames& names);

    /// `values` are those of the graph that may keep their declarations. Throws Error if the type or rank of an input
    /// or output of the model is not known.
    void update(onnx::GraphProto& proto, GraphId graph, const std::vector<ValueId>& values) const;
    void update(onnx::FunctionProto& proto, GraphId graph, const std::vector<ValueId>& values) const;

private:
    using Dimension = onnx::TensorShapeProto_Dimension;
    using Infos = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;
    /// By the names that they had in the file.
    using Values = std::unordered_map<std::string_view, ValueId>;

    Values byOriginalName(const std::vector<ValueId>& values) const;
    void updateAll(Infos& infos, const Values& values) const;
    void updateOne(onnx::ValueInfoProto& info, ValueId id) const;
    void correctShape(onnx::ValueInfoProto& info, ValueId id) const;
    void declareFromFacts(onnx::ValueInfoProto& info, const Facts& facts, bool withFormulas) const;
    void rewriteInterface(onnx::GraphProto& proto, const Values& values) const;

    const Model& model_;
    const ValueNames& names_;
    const HandEdits* edits_ = model_.handEdits();
    /// Those of the file's inputs, by their present names.
    std::set<std::string> inputDims_;
    /// Whether a step has added a Shape node.
    bool hasAddedShapeNode_ = false;
};

} // namespace fuselens
