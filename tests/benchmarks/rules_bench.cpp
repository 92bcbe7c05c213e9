// fuselens-rules-bench MODEL: prints how many seconds Apply all takes without checks, with the default fusions and
// with a hundred.
#include "core/base/process.h"
#include "core/session/edit_session.h"

#include <chrono>
#include <iostream>

namespace fuselens {
namespace {

/// They end in the operators that are most common, and start like the real ones, so that they fail late.
RegistryPtr withMoreRules(std::size_t total) {
    using namespace patterns;
    const auto registry = std::make_shared<Registry>(*Registry::builtIn());
    const std::vector<std::string> unary{"Erf",     "Sqrt", "Tanh", "Exp", "Log",
                                         "Sigmoid", "Relu", "Abs",  "Neg", "Softplus"};
    for (std::size_t index = 0; registry->defaultFusions().size() < total; ++index) {
        const Pattern x = value("x");
        const Pattern inner = op(unary[index % unary.size()], {index % 3 == 0 ? x : x * scalar("a")});
        const std::array<Pattern, 4> shapes{x * inner + x, (inner + x) * x, x / (inner + 2.0), inner - x};
        registry->add(Fusion{.name = "rule " + std::to_string(index),
                             .pattern = shapes.at(index / unary.size() % shapes.size()),
                             .replacement = [=](Rewrite& r) { return r.make("acme.Fused", {x}); }});
    }
    return registry;
}

double secondsOfApplyAll(const std::filesystem::path& model, const RegistryPtr& registry) {
    EditSession session(EditSession::read(model, Target::cpu, registry));
    const auto start = std::chrono::steady_clock::now();
    session.perform(Step(steps::ApplyAll::byDefault(registry->fusions())));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace
} // namespace fuselens

int main(int argc, char** argv) try {
    using namespace fuselens;
    keepFreedMemory();
    for (const RegistryPtr& registry : {Registry::builtIn(), withMoreRules(100)})
        std::cout << registry->defaultFusions().size() << ' ' << secondsOfApplyAll(argv[argc - 1], registry) << '\n';
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
