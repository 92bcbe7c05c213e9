#include "core/edits/traces.h"

#include "core/model/proto/protos.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens::edits {
namespace {

bool isTrace(const onnx::StringStringEntryProto& entry) {
    constexpr std::array<std::string_view, 3> keys{"pkg.torch.onnx.stack_trace", "pkg.torch.onnx.fx_node",
                                                   "pkg.torch.onnx.class_hierarchy"};
    return std::ranges::contains(keys, entry.key());
}

/// PyTorch's older exporter writes its trace as a doc string, with lines such as "/home/me/net.py(12): forward".
bool hasTraceAsDoc(const onnx::NodeProto& proto) {
    return proto.doc_string().contains(".py(");
}

bool holdsTrace(const onnx::NodeProto* proto) {
    return proto && (std::ranges::any_of(proto->metadata_props(), isTrace) || hasTraceAsDoc(*proto));
}

std::shared_ptr<const onnx::NodeProto> withoutTrace(const onnx::NodeProto& proto) {
    const auto copy = std::make_shared<onnx::NodeProto>(proto);
    eraseIf(*copy->mutable_metadata_props(), isTrace);
    if (hasTraceAsDoc(proto))
        copy->clear_doc_string();
    return copy;
}

const BuiltIn<Edit> dropTracesEdit([] { return Edit(DropTraces()); });

} // namespace

std::size_t nodesWithTraces(const Model& model) {
    return std::ranges::count_if(model.nodes(), [&](NodeId id) {
        return holdsTrace(model[id].source) || holdsTrace(model[id].inherited.get());
    });
}

Claim apply(Model& model, const DropTraces& /*edit*/) {
    Transaction transaction(model);
    for (const NodeId id : model.nodes()) {
        Node node = model[id];
        if (!holdsTrace(node.source) && !holdsTrace(node.inherited.get()))
            continue;
        if (node.source) {
            node.editedSource = withoutTrace(*node.source);
            node.source = node.editedSource.get();
        }
        if (node.inherited)
            node.inherited = withoutTrace(*node.inherited);
        transaction.replace(id, std::move(node));
    }
    transaction.commit();
    return Claim::structural();
}

} // namespace fuselens::edits
