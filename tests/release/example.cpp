// example MODEL OUT: applies the default fusions and one of its own, verifies the result and exports it.
#include <fuselens/session.h>

#include <iostream>
#include <vector>

using fuselens::Pattern;
using fuselens::Rule;

namespace {

/// log(1 + exp(x)) is Softplus.
Rule softplus() {
    using namespace fuselens::patterns;
    const Pattern x = value("x");
    return {"softplus", op("Log", {1.0 + op("Exp", {x})}),
            [x](const Rule::Values& found) { return found.type(x) == "float32" ? "" : "x must be float32"; },
            [x](const Rule::Values& /*found*/) { return std::vector<Rule::NewNode>{{"Softplus", {x}}}; }};
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: example MODEL OUT\n";
        return 2;
    }
    fuselens::Session session(argv[1]);
    session.add(softplus());
    for (const auto& match : session.matches())
        std::cout << match.fusion << " at " << match.result << ' ' << match.reason << '\n';

    std::cout << session.applyAll().text;
    const auto verdict = session.verify();
    std::cout << verdict.text;
    if (!verdict.isSame)
        return 3;
    std::cout << session.save(argv[2]);
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
