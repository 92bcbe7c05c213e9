#include "tests/support/shrinking.h"

#include "core/compare/match_checker.h"
#include "core/run/samples/samples.h"

#include <cmath>
#include <numeric>
#include <random>

namespace fuselens::tests {

std::vector<double> normalNumbers(std::size_t count, double spread, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<double> numbers(count);
    for (std::normal_distribution<double> draw(0, spread); double& number : numbers)
        number = draw(random);
    return numbers;
}

std::string weightsText(const std::string& name, const Integers& dims, const std::function<double(std::size_t)>& gain) {
    std::vector<double> numbers = normalNumbers(*elementCount(dims), 0.18, std::hash<std::string>()(name));
    for (std::size_t index = 0; gain && index < numbers.size(); ++index)
        numbers[index] *= gain(index);
    return formatted("float{} {} = {{{}}}", dims, name,
                     joined(numbers, ",", [](double number) { return formatted("{:e}", number); }));
}

Model layersWith(double gain, std::size_t channels) {
    const auto up = [=](std::size_t index) { return index % 32 < channels ? gain : 1; };
    const auto down = [=](std::size_t index) { return index / 32 < channels ? 1 / gain : 1; };
    return modelOf(formatted(
        "g (float[16, 32] x) => (float[16, 32] y) <{}, {}, {}, {}> {{ [first] a = MatMul(x, w0) [up] b = MatMul(a, w1) "
        "[down] c = MatMul(b, w2) t = Tanh(c) [last] y = Gemm <transB = 1, alpha = 0.5> (t, w3, x) }}",
        weightsText("w0", {32, 32}), weightsText("w1", {32, 32}, up), weightsText("w2", {32, 32}, down),
        weightsText("w3", {32, 32})));
}

std::vector<Feed> setsOf(const Integers& dims, unsigned count, unsigned firstSeed,
                         const std::function<void(std::vector<double>&)>& shape) {
    std::vector<Feed> sets;
    for (unsigned seed = firstSeed; seed < firstSeed + count; ++seed) {
        std::vector<double> numbers = normalNumbers(*elementCount(dims), 1, seed);
        if (shape)
            shape(numbers);
        sets.push_back({{"x", Tensor::of(ElementType::Float32, dims, numbers)}});
    }
    return sets;
}

ShrinkOptions within(const std::string& precision, double cosine, std::vector<Feed> inputs) {
    return {.precision = precision,
            .budgets = cosine > 0 ? Budgets{{Measure::Cosine, cosine}} : Budgets(),
            .run = {.inputs = std::move(inputs)}};
}

Shrinking searched(const Model& model, const ShrinkOptions& options, const std::string& target) {
    return Shrinker(model, *Registry::builtIn()->target(target), options).find();
}

QString keptIn(const Model& model, const Shrinking& found) {
    return qt(joined(found.kept(), " ", [&](const KeptNode& kept) { return model.label(kept.node); }));
}

QString formsIn(const Shrinking& found) {
    return qt(joined(found.parts, " ", &Shrinking::Part::form));
}

Model shrunk(const Model& model, const Shrinking& found, const std::vector<Feed>& inputs) {
    const Path recipe = writeFile(scratchFile("shrink.json"), Recipe{{found.edit.value()}}.text());
    EditSession session(Revision{model}, std::make_shared<MatchChecker>());
    session.checkOn(inputs);
    session.perform(Recipe::read(recipe));
    return provenExportOf(session);
}

double cosineBetween(const Model& model, const Model& result, Feed feed) {
    if (feed.empty())
        feed = samplesFor(model, {}, 1).front();
    const auto dot = [](const auto& a, const auto& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    const std::vector<double> want = LoadedModel(model, {}).run(feed).front().numbers();
    double lowest = 1;
    for (const LoadedModel loaded(result, {}); const RunMode mode : {RunMode::Plain, RunMode::Deployed}) {
        const std::vector<double> got = loaded.run(feed, {}, mode).front().numbers();
        const double cosine =
            want.size() == got.size() ? dot(want, got) / std::sqrt(dot(want, want) * dot(got, got)) : 0;
        lowest = cosine >= lowest ? lowest : cosine;
    }
    return lowest;
}

} // namespace fuselens::tests
