// Takes its input for a model, ONNX text, a NumPy array, a recipe or rules, by its first bytes. Only an Error may come
// of it.
#include "core/base/error.h"
#include "core/files/npy.h"
#include "core/files/read.h"
#include "core/files/write.h"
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
    else if (bytes.starts_with('{'))
        fuselens::tryRecipe(bytes);
    else
        fuselens::tryModel(bytes);
    return 0;
} catch (const fuselens::Error&) {
    return 0;
}
