#include "core/model/targets/releases.h"

#include "core/base/json.h"

namespace fuselens {
namespace {

/// The contents of ort-releases.json. A release is known by its index, and one past the last index means "none".
class ReleaseTable {
public:
    static const ReleaseTable& get() {
        static const ReleaseTable table;
        return table;
    }

    std::string version(std::size_t index) const { return index < releases_.size() ? releases_[index][0] : ""; }
    std::size_t firstWithOpset(std::int64_t opset) const { return firstWith(1, opset); }
    std::size_t firstWithIrVersion(std::int64_t version) const { return firstWith(2, version); }
    /// The row of an operator: its name, then the releases that brought it, each of its inputs, and each of its
    /// attributes. Null unless it is one of the runtime's own.
    const Json* signatureOf(const std::string& op) const {
        const auto found = signatures_.find(op);
        return found == signatures_.end() ? nullptr : found->second;
    }

    /// The first release that has the node's kernel, knows all its parts, and computes it rightly.
    std::size_t firstFor(const Model& model, const Node& node, int opset) const {
        const std::string op = node.fullOp();
        const Operator& entry = model.operatorOf(node);
        std::size_t first = 0;
        const auto need = [&](const Json& version) { first = std::max(first, indexOf(version)); };
        const std::string type = node.input(0) ? nameOf(model[node.input(0)].facts.type) : "";
        for (const auto [begin, end] = kernels_.equal_range(op);
             const Json* row : std::ranges::subrange(begin, end) | std::views::values)
            if (const std::string types = formatted(" {} ", row->at(4).get<std::string>());
                row->at(1) <= opset && opset <= row->at(2) && (types == " any " || types.contains(" " + type + " ")))
                need(row->at(3));
        if (const Json* signature = signatureOf(op)) {
            need(signature->at(1));
            const std::size_t inputs = std::max(
                node.inputs.size(), entry.inputsToWrite ? entry.inputsToWrite(node, model.inputFacts(node)) : 0);
            std::ranges::for_each(signature->at(2) | std::views::take(inputs), need);
            for (const Attribute& attribute : node.attributes)
                if (signature->at(3).contains(attribute.name))
                    need(signature->at(3)[attribute.name]);
        }
        for (const Json& row : file_["mended"])
            if (row["op"] == op && (!row.contains("input") || node.input(row["input"])) &&
                (!row.contains("attribute") || node.real(row["attribute"].get<std::string>(), 0) != 0))
                need(row["in"]);
        return first;
    }

private:
    ReleaseTable() {
        for (const Json& row : file_["kernels"])
            kernels_.emplace(row[0], &row);
        for (const Json& row : file_["signatures"])
            signatures_.emplace(row[0], &row);
    }

    std::size_t indexOf(const Json& version) const {
        return std::ranges::find_if(releases_, [&](const Json& row) { return row[0] == version; }) - releases_.begin();
    }
    std::size_t firstWith(std::size_t column, std::int64_t number) const {
        return std::ranges::find_if(releases_, [&](const Json& row) { return row[column] >= number; }) -
               releases_.begin();
    }

    const Json file_ = Json::parse(
#include "ort_releases.inc"
    );
    const Json& releases_ = file_["releases"];
    std::unordered_multimap<std::string, const Json*> kernels_;
    std::unordered_map<std::string, const Json*> signatures_;
};

} // namespace

RuntimeNeeds RuntimeNeeds::of(const Model& model, std::int64_t irVersion) {
    const ReleaseTable& table = ReleaseTable::get();
    const int opset = model.requiredOpset();
    RuntimeNeeds needs;
    std::size_t first = 0;
    const auto need = [&](std::size_t release, const std::string& cause) {
        if (release > first)
            needs.cause = cause;
        first = std::max(first, release);
    };
    need(table.firstWithOpset(opset), formatted("opset {}", opset));
    need(table.firstWithIrVersion(irVersion), formatted("IR version {}", irVersion));
    for (const NodeId id : model.nodes()) {
        const Node& node = model[id];
        need(table.firstFor(model, node, opset), node.op);
        if (node.domain == microsoftDomain || model.operatorOf(node).has(trait::notStandard) ||
            (node.is("LayerNormalization") && opset < 17))
            needs.ownOperators.insert(node.op);
    }
    needs.release = table.version(first);
    return needs;
}

std::string RuntimeNeeds::text(bool didSourceNeedIt) const {
    if (release.empty())
        return formatted("No release of ONNX Runtime that Fuselens knows loads it, for its {}.", cause);
    const std::string since =
        formatted("{} or later{}", release, cause.empty() ? "" : formatted(" (for {})", printable(cause)));
    if (ownOperators.empty())
        return formatted("It has none of ONNX Runtime's own operators. In that runtime, it needs {}.", since);
    return formatted("It {}needs ONNX Runtime, {}, as it has that runtime's own {}.", didSourceNeedIt ? "" : "now ",
                     since, printable(joined(ownOperators, ", "), 400));
}

std::optional<std::vector<std::string>> attributesInOnnxRuntime(const std::string& op) {
    const Json* signature = ReleaseTable::get().signatureOf(op);
    if (!signature)
        return {};
    return std::vector(std::from_range, signature->at(3).get_ref<const Json::object_t&>() | std::views::keys);
}

} // namespace fuselens
