#include "core/picture/outline/text_search.h"

#include "core/base/text.h"
#include "core/model/graph/order.h"
#include "core/picture/outline/wording.h"

#include <algorithm>
#include <array>

namespace fuselens {
namespace {

enum class SearchField { Name, Operator, Attribute, Type, Shape, NameOrOperator };

/// One word of a query.
struct SearchTerm {
    SearchField field = SearchField::NameOrOperator;
    TextTest test;
};

/// The regular expression for a whole text in which * stands for any characters.
std::string regexOfWildcards(std::string_view text) {
    std::string regex = "^";
    for (const char c : text) {
        if (c == '*')
            regex += '.';
        else if (std::string_view(R"(\^$.|?+()[]{})").contains(c))
            regex += '\\';
        regex += c;
    }
    return regex + '$';
}

SearchTerm searchTermOf(const std::string& word, const RegexCompiler& compile) {
    // These are in the order of SearchField.
    constexpr std::array<std::string_view, 6> names{"name", "op", "attr", "type", "shape", ""};
    const std::size_t mark = word.find_first_of(":~");
    const auto field = static_cast<SearchField>(std::ranges::find(names, word.substr(0, mark)) - names.begin());
    if (mark != std::string::npos && word[mark] == '~' && field <= SearchField::NameOrOperator)
        return {field, compile(word.substr(mark + 1))};
    if (mark != std::string::npos && field < SearchField::NameOrOperator)
        return {field, compile(regexOfWildcards(word.substr(mark + 1)))};
    // Any other colon is part of a name, as in "onnx::MatMul_7".
    return {.test = [word](const std::string& text) {
        const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
        return !std::ranges::search(text, word, {}, lower, lower).empty();
    }};
}

/// An attribute goes by its name alone, and by a text such as "pads=1,1", "to=int32" or "to=6".
bool meetsTerm(const Attribute& attribute, const SearchTerm& term) {
    const auto isSetTo = [&](std::string value) {
        std::erase_if(value, [](char c) { return std::string_view(" []\"").contains(c); });
        return term.test(attribute.name + "=" + value);
    };
    return term.test(attribute.name) || isSetTo(attribute.text()) || isSetTo(readableValueOf(attribute));
}

bool meetsTerm(const Value& value, const SearchTerm& term) {
    const auto hasShape = [&](std::string_view separator) {
        return term.test(value.facts.shape->empty() ? "scalar" : joined(*value.facts.shape, separator, &Dim::text));
    };
    switch (term.field) {
    case SearchField::Name:
    case SearchField::NameOrOperator:
        return term.test(value.name);
    case SearchField::Type:
        return term.test(nameOf(value.facts.type));
    case SearchField::Shape:
        return value.facts.shape && (hasShape("x") || hasShape(",") || hasShape("×"));
    default:
        return false;
    }
}

bool meetsTerm(const Model& model, const Node& node, const SearchTerm& term) {
    const auto looksAt = [&](SearchField field) {
        return term.field == field || term.field == SearchField::NameOrOperator;
    };
    if (term.field == SearchField::Attribute)
        return std::ranges::any_of(node.attributes, [&](const Attribute& one) { return meetsTerm(one, term); });
    return (looksAt(SearchField::Name) && term.test(node.name)) ||
           (looksAt(SearchField::Operator) && term.test(node.op)) ||
           (term.field == SearchField::Operator && !node.domain.empty() && term.test(node.fullOp())) ||
           std::ranges::any_of(node.outputs, [&](ValueId id) { return id && meetsTerm(model[id], term); });
}

} // namespace

std::vector<Hit> findText(const Model& model, std::string_view query, const RegexCompiler& compile,
                          const Progress& progress) {
    std::vector<SearchTerm> terms;
    for (const auto word : std::views::split(query, ' '))
        if (!word.empty())
            terms.push_back(searchTermOf({word.begin(), word.end()}, compile));
    if (terms.empty())
        return {};
    const auto isHit = [&](const auto&... subject) {
        progress("Searching", 0, 0);
        return std::ranges::all_of(terms, [&](const SearchTerm& term) { return meetsTerm(subject..., term); });
    };

    std::vector<Hit> hits;
    const Order order(model);
    for (const GraphId graph : model.graphs())
        for (const NodeId id : order.nodesOf(graph))
            if (!model[id].is("Constant") && isHit(model, model[id]))
                hits.push_back({id});
    for (const ValueId id : model.values())
        if ((!model[id].producer || model[id].stored) && isHit(model[id]))
            hits.push_back({.value = id});
    return hits;
}

} // namespace fuselens
