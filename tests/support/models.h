#pragma once

#include "core/files/read.h"
#include "core/run/samples/model_inputs.h"
#include "core/session/survey/survey.h"
#include "tests/support/suite.h"

namespace fuselens::tests {

using Path = std::filesystem::path;

/// A path from the project's root.
Path projectFile(const std::string& path);
Path caseFile(const std::string& name);
inline const Path bert = projectFile("resources/samples/bert.onnx");
/// In a folder that goes when the tests end. Each call gives another folder.
Path scratchFile(const std::string& name);
Path writeFile(const Path& path, std::string_view bytes);
std::string bytesOf(const Path& path);

/// A graph in ONNX text, with a header for this opset put in front.
std::string modelText(const std::string& graph, int opset = 17);
Model modelOf(const std::string& graph, int opset = 17);
/// `text` with every `from` replaced, of which there must be one.
std::string replaced(const std::string& text, const std::string& from, const std::string& to);

/// Fusions by their names, with commas between. "-" stands for the default ones.
std::vector<const Fusion*> fusionsNamed(const std::string& names);
const Fusion* fusionNamed(const std::string& name);
steps::ApplyAll applyAll(const std::string& fusions = "-");
/// The built-in one, with one fusion more.
RegistryPtr registryWith(Fusion fusion);
/// What Apply all would take.
std::vector<MatchPtr> matchesOf(const Revision& revision, const Fusion& fusion);
/// After Apply all, without the checks.
Model fused(const Model& model, const std::string& fusions = "-", const std::string& target = "ort-cpu");
/// Exports the model past the checker, and opens the export.
Model exported(const Model& model, const Model& original, const std::string& name = "out.onnx");
/// "" if both compute the same in ONNX Runtime, and else the report.
QString differences(const Model& original, const Model& changed, const Sizes& sizes = {});
/// The same, and an output that is NaN or constant for every input is no complaint.
QString differencesUnlessDead(const Model& original, const Model& changed, const Sizes& sizes = {});

ValueId valueNamed(const Model& model, const std::string& name);
NodeId producerOf(const Model& model, const std::string& value);
/// In any domain.
int countOf(const Model& model, const std::string& op);

/// The rows of a tab-separated file under its heading.
std::vector<QStringList> tableRows(const Path& path);

} // namespace fuselens::tests
