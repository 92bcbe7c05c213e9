#include "core/model/targets/releases.h"

#include "core/base/json.h"
#include "core/model/targets/forms.h"

#include <charconv>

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
    const Json& rows() const { return releases_; }
    std::size_t firstWithOpset(std::int64_t opset) const { return firstWith(1, opset); }
    std::size_t firstWithIrVersion(std::int64_t version) const { return firstWith(2, version); }
    /// The row of an operator: its name, then the releases that brought it, each of its inputs, and each of its
    /// attributes. Null unless it is one of the runtime's own.
    const Json* signatureOf(const std::string& op) const {
        const auto found = signatures_.find(op);
        return found == signatures_.end() ? nullptr : found->second;
    }

    /// The first release that has the node's kernel, knows all its parts, and computes it rightly.
    std::size_t firstFor(const Operator& entry, const Node& node, const std::vector<const Facts*>& facts,
                         int opset) const {
        const std::string op = node.fullOp();
        const auto has = [&](std::size_t input) { return input < facts.size() && facts[input]; };
        std::size_t first = 0;
        const auto need = [&](const Json& version) { first = std::max(first, indexOf(version)); };
        for (const auto [begin, end] = kernels_.equal_range(op);
             const Kernel& kernel : std::ranges::subrange(begin, end) | std::views::values)
            if (kernel.firstOpset <= opset && opset <= kernel.lastOpset &&
                (kernel.types == " any " || (has(0) && kernel.types.contains(" " + nameOf(facts[0]->type) + " "))))
                first = std::max(first, kernel.release);
        if (const Json* signature = signatureOf(op)) {
            need(signature->at(1));
            const std::size_t inputs =
                std::max(facts.size(), entry.inputsToWrite ? entry.inputsToWrite(node, facts) : 0);
            std::ranges::for_each(signature->at(2) | std::views::take(inputs), need);
            for (const Attribute& attribute : node.attributes)
                if (signature->at(3).contains(attribute.name))
                    need(signature->at(3)[attribute.name]);
        }
        for (const Json& row : mended_)
            if (row["op"].get_ref<const std::string&>() == op &&
                (!row.contains("unless") || !formNamed(row["unless"])(node, facts)) &&
                (!row.contains("input") || has(row["input"])) &&
                (!row.contains("attribute") || node.real(row["attribute"].get<std::string>(), 0) != 0))
                need(row["in"]);
        return first;
    }

private:
    struct Kernel {
        int firstOpset = 0;
        int lastOpset = 0;
        std::size_t release = 0;
        /// The names of the types, each between spaces.
        std::string types;
    };

    ReleaseTable() {
        for (const Json& row : file_["kernels"])
            kernels_.emplace(row[0], Kernel{row[1], row[2], indexOf(row[3]), " " + row[4].get<std::string>() + " "});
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
    const Json& mended_ = file_["mended"];
    std::unordered_multimap<std::string, Kernel> kernels_;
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
        need(table.firstFor(model.operatorOf(node), node, model.inputFacts(node), opset), node.op);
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

Release Release::named(std::string_view version) {
    const auto minorOf = [](std::string_view text) {
        int minor = -1;
        const char* end = std::to_address(text.end());
        const char* rest = text.starts_with("1.") ? std::from_chars(&text[1] + 1, end, minor).ptr : end;
        return rest == end || *rest == '.' ? minor : -1;
    };
    const Json& rows = ReleaseTable::get().rows();
    std::optional<Release> found;
    for (std::size_t index = 0; index < rows.size(); ++index)
        if (const std::string name = rows[index][0]; minorOf(name) <= minorOf(version))
            found = {index, name, rows[index][1], rows[index][2]};
    if (!found)
        throw Error("a release of ONNX Runtime is written as 1.22, from {} on, and not as {}",
                    ReleaseTable::get().version(0), quote(version));
    return *found;
}

std::vector<std::string> Release::names() {
    std::vector<std::string> all;
    for (const Json& row : ReleaseTable::get().rows())
        all.push_back(row[0]);
    return all;
}

std::string Release::obstacleTo(const Operator& op, const Node& node, const std::vector<const Facts*>& inputs,
                                int atOpset) const {
    const ReleaseTable& table = ReleaseTable::get();
    const std::size_t first =
        std::max(table.firstFor(op, node, inputs, atOpset), node.domain.empty() ? table.firstWithOpset(atOpset) : 0);
    if (first <= index || table.version(first).empty())
        return "";
    return formatted("this {} needs ONNX Runtime {}, and the target is {}", printable(node.op), table.version(first),
                     name);
}

std::optional<std::vector<std::string>> attributesInOnnxRuntime(const std::string& op) {
    const Json* signature = ReleaseTable::get().signatureOf(op);
    if (!signature)
        return {};
    return std::vector(std::from_range, signature->at(3).get_ref<const Json::object_t&>() | std::views::keys);
}

} // namespace fuselens
