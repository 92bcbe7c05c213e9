// Updates the types, shapes and names that a file declares (inputs, outputs and value_info) to match an edited model.
#pragma once

#include "core/model/proto/protos.h"
#include "core/model/transaction/names.h"

#include <set>

namespace fuselens {

class Declarations {
public:
    Declarations(const Model& model, const ValueNames& names);

    /// Only `values` keep their declarations. Throws Error if the type or rank of a model input or output is unknown.
    void update(onnx::GraphProto& proto, GraphId graph, const std::vector<ValueId>& values) const;
    void update(onnx::FunctionProto& proto, GraphId graph, const std::vector<ValueId>& values) const;

private:
    using Dimension = onnx::TensorShapeProto_Dimension;
    using Infos = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;
    /// Values by the names that they had in the file.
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
    /// The named dimensions of the file's inputs, by their current names.
    std::set<std::string> inputDims_;
    bool hasAddedShapeNode_ = false;
};

} // namespace fuselens
