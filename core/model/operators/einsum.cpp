// Einsum broadcasts its labels and its ellipsis, which libonnx's inference leaves out.
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace fuselens::shapes {
namespace {

/// The sizes that the parts of an equation stand for. An ellipsis is written as one dot.
struct Labels {
    std::map<char, Dim> sizes;
    Shape ellipsis;

    void learn(std::string_view term, const Shape& shape) {
        std::size_t axis = 0;
        for (const char label : term)
            if (label == '.') {
                Shape own;
                while (own.size() + term.size() <= shape.size())
                    own.push_back(shape.at(axis++));
                ellipsis = broadcastShapes(ellipsis, own);
            } else {
                Dim& size = sizes.try_emplace(label, 1).first->second;
                size = broadcast(size, shape.at(axis++));
            }
    }

    /// Without an arrow, the result has the labels that occur once, in the order of the alphabet.
    std::string implicitResult(std::string_view operands) const {
        std::string result = ".";
        for (const char label : sizes | std::views::keys)
            if (std::ranges::count(operands, label) == 1)
                result += label;
        return result;
    }
};

} // namespace

void einsum(Call& call) {
    call.out().type = call.in(0).type;
    const auto* written = call.node.find<std::string>("equation");
    if (!written)
        return;
    std::string equation;
    for (const char symbol : *written)
        if (symbol != ' ' && (symbol != '.' || !equation.ends_with('.')))
            equation += symbol;
    const std::size_t arrow = equation.find("->");
    const std::string operands = equation.substr(0, arrow);

    Labels labels;
    for (const auto [input, part] : std::views::enumerate(std::views::split(operands, ','))) {
        const std::string_view term(part);
        if (!call.in(input).shape && term.contains('.'))
            return;
        labels.learn(term, call.in(input).shape.value_or(unknownShape(term.size())));
    }
    const bool isImplicit = arrow == std::string::npos;
    Shape& shape = call.out().shape.emplace();
    for (const char label : isImplicit ? labels.implicitResult(operands) : equation.substr(arrow + 2))
        shape.append_range(label == '.' ? labels.ellipsis : Shape{labels.sizes.at(label)});
    // Runtimes differ on where capitals come.
    if (isImplicit && std::ranges::any_of(operands, [](char label) { return label >= 'A' && label <= 'Z'; }))
        shape = unknownShape(shape.size());
}

} // namespace fuselens::shapes
