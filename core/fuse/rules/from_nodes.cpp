#include "core/fuse/rules/from_nodes.h"

#include "core/fuse/rules/calls.h"
#include "core/model/graph/order.h"
#include "core/model/proto/schema.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens::rules {
namespace {

constexpr std::size_t mostNodes = 200;

bool isIdentifier(std::string_view word) {
    const auto isLetter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return !word.empty() && std::isalpha(static_cast<unsigned char>(word.front())) != 0 &&
           std::ranges::all_of(word, isLetter);
}

/// Whether each part between dots is an identifier, as in "acme.Gate".
bool isDottedName(std::string_view name) {
    return std::ranges::all_of(name | std::views::split('.'),
                               [](const auto& word) { return isIdentifier(std::string_view(word)); });
}

/// "my_gate" for "MyGate", with this separator.
std::string inLowerCase(std::string_view word, char separator) {
    std::string lower;
    for (unsigned char last = 0; const unsigned char c : word) {
        if (std::isupper(c) != 0 && std::islower(last) != 0)
            lower += separator;
        lower += static_cast<char>(std::tolower(c));
        last = c;
    }
    return lower;
}

std::string floatText(float number) {
    const std::string text = formatted("{}", number);
    return text.find_first_of(".ein") == std::string::npos ? text + ".0" : text;
}

/// Writes an attribute's value in the rule language. Nothing for a value that the language cannot express.
struct AttributeText {
    std::optional<std::string> operator()(const auto& /*other*/) const { return {}; }
    std::optional<std::string> operator()(std::int64_t number) const { return std::to_string(number); }
    std::optional<std::string> operator()(float number) const {
        return std::isnan(number) ? std::nullopt : std::optional(floatText(number));
    }
    std::optional<std::string> operator()(const std::string& text) const {
        return text.find_first_of("\"\\") == std::string::npos && printable(text) == text
                   ? std::optional('"' + text + '"')
                   : std::nullopt;
    }
    template <typename Element>
    std::optional<std::string> operator()(const std::vector<Element>& list) const {
        if (list.empty() || std::ssize(list) > Facts::elementLimit ||
            !std::ranges::all_of(list, [this](const Element& one) { return (*this)(one).has_value(); }))
            return {};
        return "[" + joined(list, ", ", [this](const Element& one) { return *(*this)(one); }) + "]";
    }
};

std::string literalOf(const Tensor& tensor) {
    const auto real = [&](double number) {
        return tensor.type == ElementType::Float64 ? formatted("{}", number)
                                                   : formatted("{}", static_cast<float>(number));
    };
    const std::string elements =
        isFloating(tensor.type) ? joined(tensor.numbers(), ", ", real)
                                : joined(tensor.integers(), ", ", [](std::int64_t n) { return std::to_string(n); });
    return tensor.dims.empty() ? elements : "[" + elements + "]";
}

bool isFewNumbers(const TensorPtr& tensor) {
    constexpr std::int64_t most = 8;
    return tensor->dims.size() <= 1 && tensor->count() > 0 && tensor->count() <= most && tensor->isReadable() &&
           std::ranges::none_of(tensor->numbers(), [](double number) { return std::isnan(number); });
}

} // namespace

/// Writes the pattern. A value that is read once is inlined as long as the line stays short; the others get a `let`.
class Selection::Writer {
public:
    explicit Writer(const Selection& selection) : own_(selection), model_(selection.model_) {
        for (const Constant& constant : own_.constants)
            if (constant.role == Role::Fixed)
                texts_[constant.value] = {literalOf(*model_[constant.value].facts.tensor())};
        for (const NodeId id : own_.nodes_)
            add(id);
    }

    std::string lets;

    std::string textOf(ValueId id, bool isOperand = false) const {
        if (!texts_.contains(id))
            return id ? own_.names_.at(id) : "_";
        const Written& written = texts_.at(id);
        return isOperand && written.isInfix ? "(" + written.text + ")" : written.text;
    }

private:
    struct Written {
        std::string text;
        bool isInfix = false;
    };

    void add(NodeId id) {
        constexpr std::size_t longest = 44;
        const Node& node = model_[id];
        const Written written = spell(id);
        const ValueId first = node.output(0);
        const auto readers =
            std::ranges::count_if(model_.usesOf(first), [this](Use use) { return own_.has(use.node); });
        const bool isResult = std::ranges::contains(own_.results_, first);
        if (node.outputs.size() == 1 && readers + (isResult ? 1 : 0) == 1 &&
            (written.text.size() <= longest || own_.results_ == std::vector{first}))
            texts_[first] = written;
        else
            lets +=
                formatted("  let   {} = {}\n",
                          joined(node.outputs, ", ", [this](ValueId output) { return textOf(output); }), written.text);
    }

    Written spell(NodeId id) {
        const Node& node = model_[id];
        static const std::map<std::string, const char*> signs{{"Add", "+"}, {"Sub", "-"}, {"Mul", "*"}, {"Div", "/"}};
        if (signs.contains(node.fullOp()) && node.inputs.size() == 2)
            return {
                formatted("{} {} {}", textOf(node.inputs[0], true), signs.at(node.op), textOf(node.inputs[1], true)),
                true};
        std::vector<std::string> settings;
        std::set<std::string> free;
        for (const NodeAttribute& attribute : own_.attributes)
            if (attribute.node == id && attribute.isFree) {
                free.insert(attribute.attribute);
                const bool hasDefault =
                    !std::holds_alternative<Attribute::Opaque>(defaultOf(node, attribute.attribute).value);
                settings.push_back(attribute.attribute + " = " + attribute.name + (hasDefault ? "" : " | _"));
            }
        // A value that cannot be written gets a name, and matches any.
        for (const Attribute& attribute : node.attributes)
            if (!isDefaultAttribute(node, attribute) && !free.contains(attribute.name))
                settings.push_back(
                    attribute.name + " = " +
                    std::visit(AttributeText(), attribute.value).value_or(formatted("any_{}", ++unspelled_)));
        return {formatted("{}{}({})", node.fullOp(), settings.empty() ? "" : "<" + joined(settings, ", ") + ">",
                          joined(node.inputs, ", ", [this](ValueId input) { return textOf(input); }))};
    }

    const Selection& own_;
    const Model& model_;
    std::map<ValueId, Written> texts_;
    int unspelled_ = 0;
};

Selection::Selection(Model model, std::vector<NodeId> nodes) : model_(std::move(model)) {
    std::erase_if(nodes, [this](NodeId id) { return model_[id].is("Constant"); });
    if (nodes.empty() || nodes.size() > mostNodes)
        throw Error("A fusion is made of 1 to {} nodes other than Constant, and {} are selected.", mostNodes,
                    nodes.size());
    const std::set<NodeId> chosen(std::from_range, nodes);
    const Order order(model_);
    std::ranges::copy_if(order.nodesOf(model_[nodes.front()].graph), std::back_inserter(nodes_),
                         [&](NodeId id) { return chosen.contains(id); });
    if (nodes_.size() != chosen.size())
        throw Error("The nodes cannot be one node, since they lie in different graphs.");
    requireOneNode();
    findResults();
    nameValues();
    findAttributes();
}

bool Selection::has(NodeId id) const {
    return std::ranges::contains(nodes_, id);
}

void Selection::requireOneNode() const {
    for (const NodeId id : nodes_) {
        const Node& node = model_[id];
        if (!node.bodies().empty() || node.hasReferences() || node.opset < 7 || !node.output(0) ||
            !isDottedName(node.fullOp()))
            throw Error(
                "A rule cannot match {}. It takes nodes from opset 7 on, with a plain name for their operator, and "
                "with no body and no attribute from a caller.",
                quote(model_.label(id)));
        for (const ValueId input : node.inputs)
            for (const NodeId earlier : nodes_)
                if (input && !has(model_[input].producer) && isComputedFrom(model_, input, earlier))
                    throw Error("One node for these would close a cycle: {} reads {}, which is computed from {} by a "
                                "node that is not selected.",
                                quote(model_.label(id)), quote(model_[input].name), quote(model_.label(earlier)));
    }
}

void Selection::findResults() {
    std::vector<ValueId> open;
    for (const NodeId id : nodes_ | std::views::reverse) {
        const auto& outputs = model_[id].outputs;
        const bool isUnread =
            std::ranges::none_of(outputs, [this](ValueId output) { return output && model_.isRead(output); });
        for (const ValueId output : outputs)
            if (output && (model_[output].outputCount > 0 || (isUnread && output == outputs.front()) ||
                           std::ranges::any_of(model_.usesOf(output), [this](Use use) { return !has(use.node); })))
                open.push_back(output);
    }
    const auto valuesBehind = [this](ValueId result) {
        std::set<ValueId> values{result};
        for (const NodeId id : nodes_ | std::views::reverse)
            if (const Node& node = model_[id];
                std::ranges::any_of(node.outputs, [&](ValueId output) { return values.contains(output); })) {
                values.insert_range(node.outputs);
                values.insert_range(node.inputs | std::views::filter([this](ValueId input) {
                                        return input && !model_[input].facts.tensor();
                                    }));
            }
        return values;
    };
    const auto shares = [](const std::set<ValueId>& some, const std::set<ValueId>& others) {
        return std::ranges::any_of(some, [&](ValueId id) { return others.contains(id); });
    };
    for (std::set<ValueId> reached; !open.empty();) {
        const auto next = std::ranges::find_if(
            open, [&](ValueId result) { return reached.empty() || shares(valuesBehind(result), reached); });
        if (next == open.end())
            throw Error("The nodes cannot be one node, since they are not connected: nothing joins {} to {}.",
                        quote(model_.label(model_[open.front()].producer)),
                        quote(model_.label(model_[results_.front()].producer)));
        reached.insert_range(valuesBehind(results_.emplace_back(*next)));
        open.erase(next);
    }
}

std::string Selection::unusedName(const std::string& wish) {
    const std::string stem = isIdentifier(wish) && !isKeyword(inLowerCase(wish, '_')) ? inLowerCase(wish, '_') : "c";
    std::string word = stem;
    for (int count = 2; !taken_.insert(word).second; ++count)
        word = stem + std::to_string(count);
    return word;
}

void Selection::findAttributes() {
    // For each operator, the attributes that some node sets, and that a rule can pass on.
    std::map<std::string, std::set<std::string>> used;
    for (const NodeId id : nodes_)
        used.try_emplace(model_[id].fullOp());
    for (const NodeId id : model_.nodes())
        if (const auto entry = used.find(model_[id].fullOp()); entry != used.end())
            for (const Attribute& attribute : model_[id].attributes)
                if (!entry->second.contains(attribute.name) && isIdentifier(attribute.name) &&
                    std::visit(AttributeText(), attribute.value) && !isDefaultAttribute(model_[id], attribute))
                    entry->second.insert(attribute.name);
    for (const NodeId id : nodes_)
        for (const Node& node = model_[id]; const std::string& name : used[node.fullOp()]) {
            const auto own = std::ranges::find(node.attributes, name, &Attribute::name);
            const Attribute here = own == node.attributes.end() ? defaultOf(node, name) : *own;
            attributes.push_back({id, name, unusedName(name), std::visit(AttributeText(), here.value).value_or("")});
        }
}

void Selection::nameValues() {
    const auto name = [this](ValueId id, const std::string& wish) { return names_[id] = unusedName(wish); };
    for (const NodeId id : nodes_) {
        const Node& node = model_[id];
        for (const auto [index, input] : std::views::enumerate(node.inputs)) {
            if (!input || names_.contains(input))
                continue;
            if (const TensorPtr tensor = model_[input].facts.tensor()) {
                const std::string_view own = model_[input].name;
                const std::string_view last = own.substr(own.find_last_of("./") + 1);
                const bool isPlain = isIdentifier(last) && last.size() <= 12 && !last.contains('_');
                const bool isSmall = isFewNumbers(tensor);
                // A short vector of floats is more likely a weight than part of the formula.
                const bool isFormula = isSmall && (tensor->count() == 1 || !isFloating(tensor->type));
                constants.push_back({input, name(input, isPlain ? std::string(last) : inputName(model_, node, index)),
                                     isSmall, isFormula ? Role::Fixed : Role::Input});
            } else {
                name(inputs_.emplace_back(input), "x");
            }
        }
        for (const ValueId output : node.outputs | std::views::filter(&ValueId::operator bool))
            name(output, node.op);
    }
}

std::string Selection::rule(const std::string& op) const {
    const Node made = nodeNamed(op);
    if (op.empty() || !isDottedName(op))
        throw Error("{} is no name for an operator. One of your own has a domain, as in acme.Gate.", quote(op));
    std::vector<std::string> inputs;
    std::vector<std::string> settings;
    std::vector<std::string> conditions;
    for (const ValueId input : inputs_)
        inputs.push_back(names_.at(input));
    for (const Constant& constant : constants) {
        if (constant.role != Role::Input && !constant.isSmall)
            throw Error("{} is {}, which is too large for anything but an input.", quote(model_[constant.value].name),
                        model_[constant.value].facts.text());
        if (constant.role == Role::Input)
            inputs.push_back(constant.name);
        else if (constant.role == Role::Attribute)
            settings.push_back(constant.name + " = " + constant.name);
        if (constant.role != Role::Fixed)
            conditions.push_back("constant(" + constant.name + ")");
    }
    for (const NodeAttribute& attribute : attributes)
        if (attribute.isFree)
            settings.push_back(attribute.name + " = " + attribute.name);
    const Writer writer(*this);
    return formatted("rule my-{}\n{}  match {}\n{}  emit  {}{}({})\n", inLowerCase(made.op, '-'), writer.lets,
                     joined(results_, ", ", [&](ValueId result) { return writer.textOf(result); }),
                     conditions.empty() ? "" : "  where " + joined(conditions, ", ") + "\n", op,
                     settings.empty() ? "" : "<" + joined(settings, ", ") + ">", joined(inputs, ", "));
}

} // namespace fuselens::rules
