#include "core/files/write.h"

#include "core/files/binary_format.h"
#include "core/files/check.h"
#include "core/files/constant_ifs.h"
#include "core/files/read.h"
#include "core/files/text_format.h"
#include "core/files/wire.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

namespace fs = std::filesystem;

std::optional<onnx::ModelProto> modelAt(const fs::path& path) {
    try {
        const InputFile file(path);
        onnx::ModelProto proto = isTextFormat(path) ? parseText(file.read(0, file.size())) : parseWithoutWeights(file);
        return proto.has_graph() && proto.has_ir_version() ? std::optional(std::move(proto)) : std::nullopt;
    } catch (const Error&) {
        return {};
    }
}

/// Nothing in a data file says which models use it, and it may have any name.
bool mayHoldWeights(const fs::path& path, const std::string& ending) {
    std::error_code ignored;
    return ending != ".onnx" && !isTextFormat(path) && fs::is_regular_file(path, ignored) &&
           !fs::is_empty(path, ignored) && !modelAt(path);
}

/// Throws Error if onnx would read another format under this name, or some model may have its weights there.
void checkDestination(const Model& model, const fs::path& path) {
    constexpr std::array<std::string_view, 6> otherFormats{".json",     ".onnxjson",  ".pbtxt",
                                                           ".prototxt", ".textproto", ".txtpb"};
    const std::string ending = absl::AsciiStrToLower(path.extension().string());
    if (std::ranges::contains(otherFormats, ending))
        throw Error("onnx reads a file that ends in {} as {}, which Fuselens does not write; use .onnx or .onnxtxt",
                    ending, ending.ends_with("json") ? "JSON" : "protobuf's text format");
    std::error_code ignored;
    for (const auto& storage : model.source().files | std::views::drop(1))
        if (const auto* file = dynamic_cast<const InputFile*>(storage.get());
            file && fs::equivalent(file->path(), path, ignored))
            throw Error("it holds the weights of {}", printable(model.source().path.filename().string()));
    if (mayHoldWeights(path, ending))
        throw Error("it is no ONNX model and may hold the weights of one; choose another name, or remove it first");
}

/// A warning about the data files of the model now at `path`, or "". They are never deleted, since a copy of that model
/// may still use them.
std::string orphanedDataWarning(const fs::path& path) {
    constexpr std::size_t listed = 3;
    std::set<std::string> files;
    if (auto replaced = modelAt(path))
        forEach<onnx::TensorProto>(*replaced,
                                   [&](const auto& tensor) { files.insert(externalEntry(tensor, "location")); });
    std::error_code ignored;
    std::erase_if(files,
                  [&](const std::string& name) { return !fs::is_regular_file(path.parent_path() / name, ignored); });
    if (files.empty())
        return "";
    const std::vector<std::string> first(std::from_range, files | std::views::take(listed));
    return formatted("the model that it replaces had weights in {}{}; they were kept, since a backup may need them, "
                     "and can be deleted if none does",
                     joined(first, ", ", quote),
                     files.size() > listed ? formatted(" and {} more files", files.size() - listed) : "");
}

void writeText(onnx::ModelProto proto, const Model& model, const ExportOptions& options, ExportReport& report) {
    const Storages storages = storagesOf(model);
    constexpr std::uint64_t limit = 100'000'000;
    if (serializeWithWeights(proto, storages).size > limit)
        throw Error("models over {} are not written as text; export it as .onnx", byteSize(limit));
    OutputFile file(report.path, ".tmp.onnxtxt", model.source().paths());
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& tensor) { loadFromDisk(tensor, storages); });
    const PrintedModel printed = printText(std::move(proto), storages);
    if (printed.losesMetadata)
        report.warnings.emplace_back("ONNX text has no place for some doc strings or metadata; .onnx keeps them");
    file.write(printed.text);
    if (options.approve)
        options.approve(file.stagedPath());
    file.commit();
    report.bytes = file.size();
}

/// Returns the checker's complaint if the original passes. Any other finding becomes a warning in the report.
std::string checkAgainstOriginal(const Model& model, const Model& original, const Progress& progress,
                                 ExportReport& report) {
    progress("Checking", 0, 0);
    std::string complaint = checkerComplaint(model, progress);
    auto nodes = model.nodes();
    const auto foreign =
        std::ranges::find_if(nodes, [&](NodeId id) { return model.operatorOf(model[id]).has(trait::notStandard); });
    if (!complaint.empty() && checkerComplaint(original, progress).empty())
        return complaint;
    if (!complaint.empty())
        report.warnings.push_back("it fails the ONNX checker, as the original does: " + complaint);
    else if (foreign != nodes.end())
        report.warnings.push_back(
            formatted("the ONNX checker refuses {}, which only ONNX Runtime knows, and finds nothing else wrong",
                      model[*foreign].op));
    else
        report.passedChecker = true;
    return "";
}

void noteCorrectedRanks(const onnx::ModelProto& written, const Model& model, ExportReport& report) {
    const auto rankOf = [](const onnx::ValueInfoProto& info) { return info.type().tensor_type().shape().dim_size(); };
    for (const auto [before, after] : std::views::zip(model.source().shell->graph().output(), written.graph().output()))
        if (rankOf(before) != rankOf(after))
            report.warnings.push_back(formatted("the original declares the output {} with rank {}, but it has rank {}, "
                                                "which the export declares",
                                                quote(before.name()), rankOf(before), rankOf(after)));
}

ExportReport reportOfChanges(const Model& model, const Model& original) {
    ExportReport report{
        .nodes = {original.operatorCount(), model.operatorCount()},
        .opset = {static_cast<std::size_t>(original.requiredOpset()), static_cast<std::size_t>(model.requiredOpset())}};
    for (const auto& [op, count] : original.operatorCounts())
        report.operators[op].before = count;
    for (const auto& [op, count] : model.operatorCounts())
        report.operators[op].after = count;
    std::erase_if(report.operators, [](const auto& entry) { return entry.second.before == entry.second.after; });
    return report;
}

} // namespace

std::string ExportReport::summary() const {
    std::string text = formatted("Wrote {} ({})\n", printable(path.string(), 1000), byteSize(bytes));
    if (!dataPath.empty())
        text += formatted("Its weights are beside it in {}\n", printable(dataPath.filename().string()));
    text += formatted("Nodes: {} → {}\n", nodes.before, nodes.after);
    if (opset.before != opset.after)
        text += formatted("Opset: {} → {}\n", opset.before, opset.after);
    for (const auto& [label, grew] : {std::pair{"More", true}, {"Fewer", false}}) {
        std::vector<std::string> entries;
        for (const auto& [op, count] : operators)
            if ((count.after > count.before) == grew)
                entries.push_back(formatted("{} {} → {}", printable(op), count.before, count.after));
        if (!entries.empty())
            text += formatted("{}: {}\n", label, joined(entries, ", "));
    }
    if (passedChecker)
        text += "It passes the ONNX checker.\n";
    for (const std::string& warning : warnings)
        text += formatted("Warning: {}\n", warning);
    return text;
}

void requireDestination(const Model& model, const fs::path& path) {
    withFileInErrors("write", path, [&] {
        checkDestination(model, path);
        const OutputFile trial(path);
    });
}

ExportReport exportModel(const Model& model, const Model& original, const fs::path& path,
                         const ExportOptions& options) {
    Model written = model;
    ExportReport report;
    std::string newComplaint;
    withFileInErrors("write", path, [&] {
        if (const auto problems = missingWeightsOf(model); !problems.empty())
            throw Error("{}", problems.front());
        checkDestination(model, path);
        const std::size_t inlined = inlineHazardousIfs(written, original);
        report = reportOfChanges(written, original);
        report.path = path;
        if (inlined > 0)
            report.warnings.push_back(formatted("the condition of {} is constant, on which ONNX Runtime's "
                                                "optimiser can fail, so only the live branch is written",
                                                counted(inlined, "If node")));
        if (options.check)
            newComplaint = checkAgainstOriginal(written, original, options.progress, report);
    });
    if (!newComplaint.empty())
        throw FailsChecker("{} would fail the ONNX checker, which the original passes: {}",
                           printable(path.filename().string()), newComplaint);
    return withFileInErrors("write", path, [&] {
        if (std::string left = orphanedDataWarning(path); !left.empty())
            report.warnings.push_back(std::move(left));
        onnx::ModelProto proto = modelProto(written);
        report.irVersion = proto.ir_version();
        if (!written.handEdits())
            noteCorrectedRanks(proto, written, report);
        if (isTextFormat(path))
            writeText(std::move(proto), written, options, report);
        else
            writeBinary(std::move(proto), written, options, report);
        return report;
    });
}

} // namespace fuselens
