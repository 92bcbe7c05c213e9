#include "ui/canvas/card_maker.h"

#include "core/base/hash.h"
#include "core/model/proto/schema.h"
#include "core/picture/outline/structure.h"
#include "core/probe/cost.h"
#include "ui/canvas/text.h"

#include <algorithm>
#include <set>

namespace fuselens::ui {
namespace {

constexpr std::size_t mostOperands = 6;
constexpr std::size_t mostAttributes = 4;
/// So few numbers are settings, such as the scales of a Resize.
constexpr std::uint64_t fewParameters = 8;

QString arrow(bool isOpen) {
    return isOpen ? "▾ " : "▸ ";
}

QString cutShort(const QString& text, qsizetype limit) {
    return text.size() <= limit ? text : text.first(limit - 1) + "…";
}

/// "lm_head · MatMul", or the module alone if both would make the card wide.
QString withOperator(const QString& module, const QString& op) {
    return module.size() + op.size() > 24 ? module : module + " · " + op;
}

void addAttributes(Card& card, const Node& node) {
    const auto isListed = [&](const Attribute& attribute) {
        return !std::holds_alternative<std::vector<GraphId>>(attribute.value) && !isDefaultAttribute(node, attribute);
    };
    for (const Attribute& attribute : node.attributes | std::views::filter(isListed) | std::views::take(mostAttributes))
        card.rows.push_back(
            {cutShort(plain(attribute.name), 20) + " = " + cutShort(qt(readableValueOf(attribute)), 24)});
}

} // namespace

CardMaker::CardMaker(const Outline& outline, const SceneOptions& options)
    : model_(outline.model()), outline_(outline), details_(outline.viewpoint().details), options_(options) {
    if (!options.survey || !outline.grouping().hasGroups())
        return;
    for (const Finding* finding : options.survey->listed())
        if (const int last = outline.itemOf(finding->key.result);
            last >= 0 && outline[last].kind == Outline::Item::Kind::Fold && !finding->key.fusion->isMinor &&
            !finding->isOptional())
            ++(finding->kind == Finding::Kind::Applicable ? countsOfFold_[last].matches : countsOfFold_[last].misses);
}

Card CardMaker::cardOf(int item) const {
    Card card{outline_[item]};
    if (options_.fateOf && card.item.node)
        card.fate = options_.fateOf(card.item.node);
    if (card.isFold()) {
        describeFold(card, item);
    } else if (card.isTerminal()) {
        describeTerminal(card, item);
    } else {
        describeNode(card);
    }
    if (card.fate != Card::Fate::None) {
        const auto fate = static_cast<std::size_t>(card.fate) - 1;
        card.title.prepend(std::array{"− ", "+ ", ""}.at(fate));
        card.tooltip += std::array{"\nRemoved", "\nAdded", "\nKept, since it is read elsewhere"}.at(fate);
        card.colour = std::array{theme::removed, theme::added, theme::unchanged}.at(fate);
    }
    return card;
}

double CardMaker::widthOf(const Card& card) {
    double width = std::max(30.0, titleWidths_.widthOf(card.title));
    if (!card.precision.isEmpty())
        width += rowWidths_.widthOf(card.precision) + theme::padding;
    for (const Card::Row& row : card.rows) {
        const QString text = card.showsTime && &row == &card.rows.back() ? "99%" : row.text;
        width = std::max(width, rowWidths_.widthOf(row.name) + rowWidths_.widthOf(text) +
                                    (text.isEmpty() ? 0 : theme::padding) + (row.handle ? theme::padding : 0));
    }
    return width + 2 * theme::padding;
}

std::uint64_t CardMaker::signatureOf(int item) const {
    const Outline::Item& entry = outline_[item];
    Hash hash;
    hash.add(entry.key, entry.node, entry.value ? model_.stampOf(entry.value) : 0, outline_.familyOf(item) != nullptr);
    if (entry.kind == Outline::Item::Kind::Fold) {
        const Card card = cardOf(item);
        hash.add(card.title, card.precision, card.tooltip, card.rows.front().name);
    } else if (entry.node) {
        const Node& node = model_[entry.node];
        hash.add(model_.stampOf(entry.node), model_.calledBy(node), outline_.grouping().layers().formatOf(entry.node),
                 briefNameOf(entry.node, entry.group));
        for (const ValueId input : node.inputs)
            hash.add(input ? model_.stampOf(input) : 0, outline_.viewpoint().openChips.contains(input));
        for (const GraphId body : node.bodies())
            hash.add(outline_.grouping().of(body) != 0);
    }
    return hash.value;
}

void CardMaker::describeFold(Card& card, int item) const {
    const Grouping::Group& group = outline_.grouping()[card.item.group];
    const QString title = qt(group.title);
    const FindingCounts counts = countsOfFold_.contains(item) ? countsOfFold_.at(item) : FindingCounts();
    const QString size = qt(
        counted(std::ranges::count_if(group.nodes, [this](NodeId id) { return !model_[id].is("Constant"); }), "node"));
    card.title = arrow(false) + shortened(title);
    card.colour = group.layer ? theme::colourOf(model_[group.layer]) : theme::colourOfModule(title);
    card.isStack = true;
    if (options_.fateOf) {
        card.tooltip = title + "\nClick to unfold";
        card.rows.push_back({size});
        return;
    }
    card.tooltip = QString("%1\n%2, %3, %4 missed\nDouble-click to unfold")
                       .arg(group.layer ? qt(model_.label(group.layer)) : title, size,
                            qt(counted(counts.matches, "match", "matches")), QString::number(counts.misses));
    std::set<std::string> formats;
    for (const NodeId id : group.nodes)
        if (const std::string& format = outline_.grouping().layers().formatOf(id); !format.empty())
            formats.insert(format);
    card.precision = qt(joined(formats, " "));
    const QString weights = weightsOf(group.nodes);
    if (const QString name = group.layer && !weights.isEmpty() ? briefNameOf(group.layer, group.parent) : "";
        !name.isEmpty())
        card.title = arrow(false) + withOperator(name, title);
    card.rows.push_back({weights.isEmpty() ? size : weights});
    card.matchCount = counts.matches;
    card.showsTime = true;
}

QString CardMaker::weightsOf(const std::vector<NodeId>& nodes) const {
    const Parameters weights = parametersOf(model_, nodes, outline_.grouping().layers());
    if (weights.count <= fewParameters)
        return {};
    const auto brief = [](std::uint64_t number) { return qt(magnitudeText(static_cast<double>(number))); };
    return brief(weights.count).remove(' ') + " params · " + brief(weights.bytes) + (weights.bytes < 1000 ? " B" : "B");
}

QString CardMaker::briefNameOf(NodeId node, int frame) const {
    const Folding& folding = outline_.viewpoint().folding;
    if (folding.base == Folding::Base::Nothing || folding.chosen.contains(outline_.grouping()[frame].key))
        return {};
    const std::vector<std::string> path = modulePathOf(model_, node);
    return path.empty() ? QString() : shortened(qt(path.back()));
}

void CardMaker::describeTerminal(Card& card, int item) const {
    const Value& value = model_[card.item.value];
    const Family* family = outline_.familyOf(item);
    card.isStack = family && family->values.size() > 1;
    card.title = shortened(family ? qt(family->title) : plain(value.name), options_.fateOf ? 18 : 34);
    card.tooltip = plain(value.name) + "\n" + plain(value.facts.text());
    if (card.isStack)
        card.tooltip += QString("\nand %1 more").arg(family->values.size() - 1);
    if (outline_.handleOf(item)) {
        card.title.prepend(arrow(false));
        card.tooltip += "\nDouble-click to unfold";
    }
    if (options_.fateOf && !family && value.isStoredConstant()) {
        card.title = "constant " + shortened(qt(value.stored->summary()));
    } else if (!options_.fateOf && value.graph != outline_.viewpoint().graph && card.item.group == 0) {
        card.title.prepend("outer: ");
        card.tooltip += "\nFrom " + qt(model_.label(value.graph));
    }
}

void CardMaker::describeNode(Card& card) const {
    const Node& node = model_[card.item.node];
    card.title = shortened(plain(node.op));
    card.tooltip = qt(model_.label(card.item.node));
    card.colour = theme::colourOf(node);
    if (const QuantizedLayers& layers = outline_.grouping().layers(); !layers.isAuxiliary(card.item.node))
        card.precision = qt(layers.formatOf(card.item.node));
    addOperands(card, node);
    // In a preview, a removed or kept node shows only its title and its chips.
    if (card.fate != Card::Fate::None && (card.fate != Card::Fate::Added || options_.isBrief(card.item.node))) {
        const auto isWeight = [](const Card::Row& row) { return !row.handle; };
        if (std::ranges::count_if(card.rows, isWeight) == 1)
            card.title += "  " + shortened(std::ranges::find_if(card.rows, isWeight)->text, 12);
        std::erase_if(card.rows, isWeight);
        return;
    }
    // Among folded modules, a node of a module is as brief as a fold. Only one with weights has a row.
    if (const QString name = briefNameOf(card.item.node, card.item.group); !name.isEmpty() && node.bodies().empty()) {
        card.rows.clear();
        if (const QString weights = weightsOf({card.item.node}); !weights.isEmpty()) {
            card.title = withOperator(name, card.title);
            card.rows.push_back({weights});
            card.showsTime = true;
        }
        return;
    }
    if (details_.names && !node.name.empty())
        card.rows.insert(card.rows.begin(), {shortened(qt(shortName(node.name)))});
    if (details_.attributes)
        addAttributes(card, node);
    if (options_.fateOf)
        return;
    for (const GraphId body : node.bodies() | std::views::take(mostOperands)) {
        const bool isOpen = outline_.grouping().of(body) != 0;
        card.rows.push_back(
            {{}, arrow(isOpen) + shortened(plain(model_[body].name)), {{.body = body, .isOpen = isOpen}}});
    }
    if (node.origin) {
        card.rows.push_back({"fused", qt(node.origin->fusion)});
    } else if (!node.bodies().empty() || model_.calledBy(node)) {
        card.title += " ›";
        card.tooltip += "\nDouble-click to step in";
    }
}

void CardMaker::addOperands(Card& card, const Node& node) const {
    for (const auto [index, id] : std::views::enumerate(node.inputs)) {
        if (!id || card.rows.size() == mostOperands)
            continue;
        if (details_.weights && model_[id].isStoredConstant()) {
            card.rows.push_back({plain(inputName(model_, node, index)), shortened(qt(model_[id].stored->summary()))});
        } else if (const bool isOpen = !outline_.chips().hides(model_, id);
                   !isOpen || outline_.viewpoint().openChips.contains(id)) {
            card.rows.push_back({options_.fateOf ? QString() : plain(inputName(model_, node, index)),
                                 arrow(isOpen) + cutShort(qt(sizeNames_.abbreviate(Chips::textOf(model_, id))), 44),
                                 {{.chip = id, .isOpen = isOpen}}});
        }
    }
}

} // namespace fuselens::ui
