// Takes its input for a model, ONNX text, NumPy arrays, a recipe, rules, a target or the settings for pictures and
// sounds, by its first bytes. Only an Error may come of it.
#include "core/base/error.h"
#include "core/files/npy.h"
#include "core/files/read.h"
#include "core/files/write.h"
#include "core/run/inputs/inputs.h"
#include "core/session/steps/recipe.h"
#include "core/session/survey/survey.h"

#include <fstream>

namespace fuselens {
namespace {

const TemporaryFolder folder;

std::filesystem::path fileWith(const char* name, std::string_view bytes) {
    std::ofstream(folder.path() / name, std::ios::binary) << bytes;
    return folder.path() / name;
}

void tryRecipe(std::string_view bytes) {
    static const Model model = readModel(fileWith("silu.onnxtxt", R"(<ir_version: 8, opset_import: ["" : 17]>
        g (float[batch] x) => (float[batch] y) { s = Sigmoid(x) y = Mul(x, s) })"));
    Revision revision{model};
    replay(revision, Recipe::read(fileWith("recipe.json", bytes)), nullptr);
}

void tryRules(std::string_view bytes) {
    static const Model model = readModel(fileWith("many.onnxtxt", R"(<ir_version: 8, opset_import: ["" : 17]>
        g (float[n, 4] x) => (float[n, 4] y, float[n, 2] r) <float k = {0.5}, float[4] a = {1, 2, 3, 4}, int64[1] last = {-1}> {
            ax = Mul(x, a) s = Sin(ax) ss = Mul(s, s) q = Div(ss, a) h = Add(q, x) low = Mul(h, k) m = Max(low, h)
            g = Sigmoid(m) u = Mul(m, g) t = ReduceSum(u, last) p = Softmax<axis = 0>(u) y = Add(p, t) l, r = Split<axis = 1>(u) })"));
    Revision revision{model};
    perform(revision, steps::UseRules{"fuzz", std::string(bytes)}, nullptr);
    survey(revision, revision.registry->fusions());
    perform(revision, steps::ApplyAll{revision.registry->defaultFusions()}, nullptr);
    exportModel(revision.model, model, folder.path() / "out.onnx", {.check = false});
}

void tryTarget(std::string_view bytes) {
    static const Model model = readModel(fileWith("gate.onnxtxt", R"(<ir_version: 8, opset_import: ["" : 17]>
        g (float[n, 4] x) => (float[n, 4] y) { s = Sigmoid(x) y = Mul(x, s) })"));
    Revision revision{model};
    perform(revision, steps::UseTarget{std::string(bytes)}, nullptr);
    survey(revision, revision.registry->fusions());
}

/// Reads `file` as the input of a model that takes a picture, or else a sound.
void tryInput(const std::filesystem::path& file, const std::string& preprocess = "") {
    const std::string shape = file.extension() == ".wav" ? "n, samples" : "n, 3, height, width";
    const std::string text = formatted(
        R"(<ir_version: 8, opset_import: ["" : 17]> g (float[{0}] x) => (float[{0}] y) {{ y = Neg(x) }})", shape);
    for (const auto inputs = Inputs::read({{file}, preprocess}, readModel(fileWith("taker.onnxtxt", text)));
         const Feed& set : inputs->sets)
        set.begin()->second->bytes();
}

void trySettings(std::string_view bytes) {
    using namespace std::string_view_literals;
    static const auto picture =
        fileWith("grey.bmp", std::string("BM\x46\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\2\0\0\0\2\0\0\0\1\0\x18\0"sv) +
                                 std::string(24, '\0') + std::string(16, 'x'));
    static const auto sound =
        fileWith("hum.wav",
                 std::string("RIFF\x24\4\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x80\x3e\0\0\0\x7d\0\0\2\0\x10\0data\0\4\0\0"sv) +
                     std::string(1024, 'x'));
    tryInput(bytes.contains("sampling_rate") ? sound : picture, fileWith("settings.json", bytes));
}

void tryModel(std::string_view bytes) {
    static const auto weights = fileWith("beside.onnx.data", std::string(1600, '?')); // what one seed refers to
    const Model model = readModel(fileWith(bytes.starts_with('<') ? "model.onnxtxt" : "model.onnx", bytes));
    const Registry& registry = *Registry::builtIn();
    Revision revision{model, registry.targets().at(bytes.size() % registry.targets().size())->name};
    survey(revision, registry.fusions());
    steps::ApplyAll all;
    for (const Fusion* fusion : registry.fusions())
        all.fusions.push_back(fusion->name);
    perform(revision, all, nullptr);
    exportModel(revision.model, model, folder.path() / "out.onnx", {.check = false});
}

} // namespace
} // namespace fuselens

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
    const std::string_view bytes(data, size);
    if (bytes.starts_with("\x93NUMPY"))
        fuselens::readNpy(fuselens::fileWith("array.npy", bytes))->bytes();
    else if (bytes.starts_with("rule"))
        fuselens::tryRules(bytes);
    else if (bytes.starts_with("PK"))
        fuselens::tryInput(fuselens::fileWith("arrays.npz", bytes));
    else if (bytes.starts_with("{\"fuselens_recipe"))
        fuselens::tryRecipe(bytes);
    else if (bytes.starts_with("{ "))
        fuselens::trySettings(bytes);
    else if (bytes.starts_with('{'))
        fuselens::tryTarget(bytes);
    else
        fuselens::tryModel(bytes);
    return 0;
} catch (const fuselens::Error&) {
    return 0;
}
