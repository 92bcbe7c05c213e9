#include "core/files/declarations.h"

#include <algorithm>

namespace fuselens {

Declarations::Declarations(const Model& model, const ValueNames& names) : model_(model), names_(names) {
    for (const onnx::ValueInfoProto& input : model.source().shell->graph().input())
        for (const Dimension& dim : input.type().tensor_type().shape().dim())
            inputDims_.insert(edits_ ? edits_->dimensionNow(dim.dim_param()) : dim.dim_param());
    hasAddedShapeNode_ =
        std::ranges::any_of(model.nodes(), [&](NodeId id) { return model[id].is("Shape") && !model[id].source; });
}

/// Corrects a declared shape from the inferred one. A wrong rank or size passes the checker only until the checker can
/// infer the true one. Also, a runtime's optimiser folds a Shape node to the declared sizes, so a size that an exporter
/// merely recorded while tracing must be cleared.
void Declarations::correctShape(onnx::ValueInfoProto& info, ValueId id) const {
    const Value& value = model_[id];
    if (!info.type().tensor_type().has_shape())
        return;
    auto& dims = *info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim();
    if (value.producer && value.facts.shape && dims.size() != value.facts.rank())
        dims = typeProto(value.facts, [](const Dim&) { return ""; }).tensor_type().shape().dim();
    const bool isKnown = dims.size() == value.facts.rank();
    // For an operator that we do not know, the declaration is all that a runtime has.
    const bool mayMislead =
        (value.graph != Model::mainGraph || model_.hasMoreUsesThan(id, 0)) && (isKnown || hasAddedShapeNode_);
    const Shape sizes = isKnown ? *value.facts.shape : unknownShape(dims.size());
    for (auto [declared, size] : std::views::zip(dims, sizes)) {
        const bool isOfInput = !declared.dim_param().empty() && inputDims_.contains(declared.dim_param());
        if (size.value() && (declared.has_dim_value() || (isOfInput && mayMislead)))
            declared.set_dim_value(*size.value());
        else if (declared.dim_value() < 0 ||
                 (mayMislead && declared.has_dim_value() && (hasAddedShapeNode_ || size.text() != "?")) ||
                 (mayMislead && isOfInput && size.text() != "?" && size.name() != declared.dim_param()))
            declared.clear_value();
    }
}

Declarations::Values Declarations::byOriginalName(const std::vector<ValueId>& values) const {
    Values found;
    for (const ValueId id : values)
        found[edits_ && edits_->firstNames.contains(id) ? edits_->firstNames.at(id) : model_[id].name] = id;
    return found;
}

void Declarations::update(onnx::GraphProto& proto, GraphId graph, const std::vector<ValueId>& values) const {
    const Values known = byOriginalName(values);
    for (onnx::SparseTensorProto& sparse : *proto.mutable_sparse_initializer())
        if (const auto found = known.find(sparse.values().name()); found != known.end())
            sparse.mutable_values()->set_name(names_.of(found->second));
    if (edits_ && graph == Model::mainGraph) {
        rewriteInterface(proto, known);
    } else {
        updateAll(*proto.mutable_input(), known);
        if (!model_[graph].owner)
            updateAll(*proto.mutable_output(), known);
        else // a body may return a value from outside
            for (auto [info, id] : std::views::zip(*proto.mutable_output(), model_[graph].outputs))
                updateOne(info, id);
    }
    eraseIf(*proto.mutable_value_info(), [&](const auto& info) { return !known.contains(info.name()); });
    updateAll(*proto.mutable_value_info(), known);
}

void Declarations::update(onnx::FunctionProto& proto, GraphId graph, const std::vector<ValueId>& values) const {
    const Values known = byOriginalName(values);
    eraseIf(*proto.mutable_value_info(), [&](const auto& info) { return !known.contains(info.name()); });
    updateAll(*proto.mutable_value_info(), known);
    for (auto [name, id] : std::views::zip(*proto.mutable_input(), model_[graph].inputs))
        name = names_.of(id);
    for (auto [name, id] : std::views::zip(*proto.mutable_output(), model_[graph].outputs))
        name = names_.of(id);
}

void Declarations::updateAll(Infos& infos, const Values& values) const {
    for (onnx::ValueInfoProto& info : infos)
        if (const auto found = values.find(info.name()); found != values.end())
            updateOne(info, found->second);
}

void Declarations::updateOne(onnx::ValueInfoProto& info, ValueId id) const {
    info.set_name(names_.of(id));
    if (edits_)
        forEach<Dimension>(info, [this](Dimension& dim) {
            if (dim.has_dim_param())
                dim.set_dim_param(edits_->dimensionNow(dim.dim_param()));
            if (const auto fixed = model_.fixedDims().find(dim.dim_param()); fixed != model_.fixedDims().end())
                dim.set_dim_value(fixed->second);
        });
    if (edits_ && edits_->changesShapes && info.has_type())
        declareFromFacts(info, model_[id].facts, model_[id].outputCount > 0 && model_[id].graph == Model::mainGraph);
    else if (model_[id].producer || (model_[id].kind == Value::Kind::Input && model_[model_[id].graph].owner))
        correctShape(info, id);
}

/// Declares the inferred type and shape. Where those are unknown, the old rank and dimension names such as "boxes"
/// stay. `withFormulas` allows an expression over other sizes as a dimension name.
void Declarations::declareFromFacts(onnx::ValueInfoProto& info, const Facts& facts, bool withFormulas) const {
    forEach<Dimension>(info, [this](Dimension& dim) {
        if (!dim.has_dim_param() || inputDims_.contains(dim.dim_param()))
            dim.clear_value();
    });
    if (facts.type == ElementType::Unknown)
        return;
    auto& type = *info.mutable_type()->mutable_tensor_type();
    type.set_elem_type(static_cast<int>(facts.type));
    if (!facts.shape)
        return;
    auto& dims = *type.mutable_shape()->mutable_dim();
    if (dims.size() != facts.rank())
        dims = typeProto(facts, [](const Dim&) { return ""; }).tensor_type().shape().dim();
    for (auto [dim, size] : std::views::zip(dims, *facts.shape))
        if (size.value())
            dim.set_dim_value(*size.value());
        else if (const std::string name = withFormulas && size.name().empty() ? size.text() : size.name();
                 !name.empty() && name != "?")
            dim.set_dim_param(name);
}

void Declarations::rewriteInterface(onnx::GraphProto& proto, const Values& values) const {
    std::unordered_map<ValueId, onnx::ValueInfoProto> declared;
    for (const Infos* infos : {&proto.value_info(), &proto.output(), &proto.input()})
        for (const onnx::ValueInfoProto& info : *infos)
            if (const auto found = values.find(info.name()); found != values.end())
                declared[found->second] = info;
    std::set<std::string> listed;
    const auto declare = [&](ValueId id, onnx::ValueInfoProto& info) {
        const Facts& facts = model_[id].facts;
        info = declared[id];
        listed.insert(info.name());
        updateOne(info, id);
        if (edits_->observed.contains(id) && (!facts.shape || facts.type == ElementType::Unknown))
            *info.mutable_type() = typeProto(edits_->observed.at(id), &Dim::name);
        else if (facts.container)
            *info.mutable_type() = info.has_type() ? info.type() : *facts.container;
        else if (model_[id].kind == Value::Kind::Input && facts.shape && edits_->changesShapes)
            *info.mutable_type() = typeProto(facts, &Dim::name);
        else if (!info.type().tensor_type().has_shape())
            declareFromFacts(info, facts, true);
        else if (facts.type != ElementType::Unknown)
            info.mutable_type()->mutable_tensor_type()->set_elem_type(static_cast<int>(facts.type));
        if (!info.has_type())
            throw Error("the type of {} is not known, so it can be no input or output", quote(info.name()));
    };
    proto.clear_input();
    proto.clear_output();
    for (const ValueId id : model_[Model::mainGraph].inputs)
        declare(id, *proto.add_input());
    for (const ValueId id : model_[Model::mainGraph].outputs)
        declare(id, *proto.add_output());
    eraseIf(*proto.mutable_value_info(), [&](const auto& info) { return listed.contains(info.name()); });
}

} // namespace fuselens
