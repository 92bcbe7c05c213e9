#include "ui/panels/layer_heat.h"

#include "ui/canvas/text.h"

namespace fuselens::ui {
namespace {

/// "int4" and below it "190 kB · 3.1%", for the layers that one card holds.
QString labelOfLayers(const std::set<const Shrinking::Part*>& parts) {
    std::set<std::string> forms;
    std::int64_t bytes = 0;
    double share = 0;
    for (const Shrinking::Part* part : parts) {
        forms.insert(part->form);
        bytes += part->bytes;
        share += part->share.value_or(0);
    }
    std::string label = forms.size() == 1 ? *forms.begin() : counted(forms.size(), "form");
    if (bytes > 0)
        label += "\n" + byteSize(bytes);
    return parts.empty() ? "kept" : qt(share > 0 ? label + " · " + percentText(share) : label);
}

} // namespace

/// It goes by names, since two revisions that have branched give the same ids to different new values.
NodeId counterpartOf(NodeId node, const Model& model, const Model& shown) {
    const ValueId result = model[node].output(0);
    for (const ValueId own : {result, result ? model[result].madeFor : ValueId()})
        for (const ValueId id : own ? shown.valuesNamed(model[own].name) : std::vector<ValueId>())
            if (shown[id].producer && shown[id].graph == model[own].graph)
                return shown[id].producer;
    return {};
}

Heat heatOfLayers(const Shrinking& found, const Model& searched, const Model& shown) {
    const auto parts = std::make_shared<const std::vector<Shrinking::Part>>(found.parts);
    std::multimap<NodeId, const Shrinking::Part*> byNode;
    Heat heat;
    for (const Shrinking::Part& part : *parts)
        for (const NodeId id : part.nodes)
            if (const NodeId node = counterpartOf(id, searched, shown)) {
                byNode.emplace(node, &part);
                heat.nodes.emplace_back(node, part.share.value_or(0) / static_cast<double>(part.nodes.size()));
            }
    for (const KeptNode& kept : found.fixed)
        if (const NodeId node = counterpartOf(kept.node, searched, shown))
            heat.nodes.emplace_back(node, 0);
    heat.labelOfNodes = [parts, byNode](const std::vector<NodeId>& nodes) {
        std::set<const Shrinking::Part*> own;
        for (const NodeId id : nodes)
            for (auto [entry, end] = byNode.equal_range(id); entry != end; ++entry)
                own.insert(entry->second);
        return labelOfLayers(own);
    };
    return heat;
}

} // namespace fuselens::ui
