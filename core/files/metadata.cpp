#include "core/files/metadata.h"

#include "core/model/proto/protos.h"

#include <algorithm>

namespace fuselens {
namespace {

/// The keys that stand for fields of the model, and not for entries of its metadata.
constexpr std::array<std::string_view, 3> metadataFields{"doc_string", "producer_name", "producer_version"};

std::array<std::string*, metadataFields.size()> fieldsOf(onnx::ModelProto& proto) {
    return {proto.mutable_doc_string(), proto.mutable_producer_name(), proto.mutable_producer_version()};
}

/// A message with only the `metadataFields` and the metadata entries, after the user's edits.
onnx::ModelProto currentMetadata(const Model& model) {
    const onnx::ModelProto& shell = *model.source().shell;
    onnx::ModelProto current;
    current.set_doc_string(shell.doc_string());
    current.set_producer_name(shell.producer_name());
    current.set_producer_version(shell.producer_version());
    *current.mutable_metadata_props() = shell.metadata_props();
    if (model.handEdits())
        applyMetadata(current, *model.handEdits());
    return current;
}

} // namespace

void applyMetadata(onnx::ModelProto& proto, const HandEdits& edits) {
    auto& entries = *proto.mutable_metadata_props();
    for (const auto& edit : edits.metadata) {
        const auto& [key, text] = edit;
        if (const auto* const field = std::ranges::find(metadataFields, key); field != metadataFields.end()) {
            *fieldsOf(proto).at(field - metadataFields.begin()) = text;
        } else if (text.empty()) {
            eraseIf(entries, [&](const auto& entry) { return entry.key() == edit.first; });
        } else {
            const auto found = std::ranges::find(entries, key, &onnx::StringStringEntryProto::key);
            onnx::StringStringEntryProto& entry = found == entries.end() ? *entries.Add() : *found;
            entry.set_key(key);
            entry.set_value(text);
        }
    }
}

std::vector<std::string> dimensionsOfOutputs(const Model& model) {
    std::vector<std::string> names;
    for (const onnx::ValueInfoProto& output : model.source().shell->graph().output())
        for (const auto& dim : output.type().tensor_type().shape().dim())
            if (dim.has_dim_param())
                names.push_back(model.handEdits() ? model.handEdits()->dimensionNow(dim.dim_param()) : dim.dim_param());
    return names;
}

std::vector<std::pair<std::string, std::string>> editableMetadata(const Model& model) {
    onnx::ModelProto current = currentMetadata(model);
    std::vector<std::pair<std::string, std::string>> all;
    for (const auto [key, text] : std::views::zip(metadataFields, fieldsOf(current)))
        all.emplace_back(key, *text);
    for (const auto& entry : current.metadata_props())
        all.emplace_back(entry.key(), entry.value());
    return all;
}

std::vector<std::pair<std::string, std::string>> propertiesOf(const Model& model) {
    const onnx::ModelProto& shell = *model.source().shell;
    const onnx::ModelProto current = currentMetadata(model);
    const bool setsOpset = model.handEdits() && model.handEdits()->setsOpset;
    const auto opset = [&](const onnx::OperatorSetIdProto& import) {
        return formatted("{} {}", import.domain().empty() ? "ai.onnx" : import.domain(),
                         setsOpset && isStandardDomain(import.domain()) ? model.requiredOpset() : import.version());
    };
    std::vector<std::pair<std::string, std::string>> properties{
        {"name", shell.graph().name()},
        {"producer",
         current.producer_name() + (current.producer_version().empty() ? "" : " ") + current.producer_version()},
        {"IR version", std::to_string(shell.ir_version())},
        {"opsets", joined(shell.opset_import(), ", ", opset)},
        {"description", current.doc_string()},
    };
    std::erase_if(properties, [](const auto& property) { return property.second.empty(); });
    for (const auto& entry : current.metadata_props())
        properties.emplace_back(entry.key(), entry.value());
    return properties;
}

} // namespace fuselens
