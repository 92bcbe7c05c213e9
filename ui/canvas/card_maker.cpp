#include "ui/canvas/card_maker.h"

#include "core/base/hash.h"
#include "core/model/proto/schema.h"
#include "ui/canvas/text.h"

#include <algorithm>

namespace fuselens::ui {
namespace {

constexpr std::size_t mostOperands = 6;
constexpr std::size_t mostAttributes = 4;

QString arrow(bool isOpen) {
    return isOpen ? "▾ " : "▸ ";
}

QString cutShort(const QString& text, qsizetype limit) {
    return text.size() <= limit ? text : text.first(limit - 1) + "…";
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
            !finding->rival.fusion)
            ++(finding->kind == Finding::Kind::Applicable ? countsOfFold_[last].matches : countsOfFold_[last].misses);
}

Card CardMaker::cardOf(int item) const {
    Card card{outline_[item]};
    if (options_.fateOf && card.item.node)
        card.fate = options_.fateOf(card.item.node);
    if (card.isFold()) {
        const QString title = qt(outline_.grouping()[card.item.group].title);
        card.title = arrow(false) + shortened(title);
        card.tooltip = title + (options_.fateOf ? "\nClick to unfold" : "\nDouble-click to unfold");
        card.colour = theme::colourOfModule(title);
        card.isStack = true;
        card.rows.push_back({summaryOfFold(item)});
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
    for (const Card::Row& row : card.rows)
        width = std::max(width, rowWidths_.widthOf(row.name) + rowWidths_.widthOf(row.text) +
                                    (row.text.isEmpty() ? 0 : theme::padding) + (row.handle ? theme::padding : 0));
    return width + 2 * theme::padding;
}

std::uint64_t CardMaker::signatureOf(int item) const {
    const Outline::Item& entry = outline_[item];
    Hash hash;
    hash.add(entry.key, entry.node, entry.value ? model_.stampOf(entry.value) : 0, outline_.familyOf(item) != nullptr);
    if (entry.kind == Outline::Item::Kind::Fold) {
        hash.add(outline_.grouping()[entry.group].title, summaryOfFold(item));
    } else if (entry.node) {
        const Node& node = model_[entry.node];
        hash.add(model_.stampOf(entry.node), model_.calledBy(node));
        for (const ValueId input : node.inputs)
            hash.add(input ? model_.stampOf(input) : 0, outline_.viewpoint().openChips.contains(input));
        for (const GraphId body : node.bodies())
            hash.add(outline_.grouping().of(body) != 0);
    }
    return hash.value;
}

QString CardMaker::summaryOfFold(int item) const {
    const std::vector<NodeId>& nodes = outline_.grouping()[outline_[item].group].nodes;
    const FindingCounts counts = countsOfFold_.contains(item) ? countsOfFold_.at(item) : FindingCounts();
    std::string text =
        counted(std::ranges::count_if(nodes, [this](NodeId id) { return !model_[id].is("Constant"); }), "node");
    if (counts.matches > 0)
        text += " · " + counted(counts.matches, "match", "matches");
    if (counts.misses > 0)
        text += formatted(" · {} missed", counts.misses);
    return qt(text);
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
    addOperands(card, node);
    // In a preview, a removed or kept node shows only its title and its chips.
    if (card.fate != Card::Fate::None && (card.fate != Card::Fate::Added || options_.isBrief(card.item.node))) {
        const auto isWeight = [](const Card::Row& row) { return !row.handle; };
        if (std::ranges::count_if(card.rows, isWeight) == 1)
            card.title += "  " + shortened(std::ranges::find_if(card.rows, isWeight)->text, 12);
        std::erase_if(card.rows, isWeight);
        return;
    }
    // Among folded modules, a node with operand rows shows just the name of its module, to be as brief as a fold.
    if (const Folding& folding = outline_.viewpoint().folding;
        folding.base != Folding::Base::Nothing && !folding.chosen.contains(outline_.grouping()[card.item.group].key) &&
        !card.rows.empty() && node.bodies().empty() && !modulePathOf(model_, card.item.node).empty()) {
        card.rows = {{shortened(qt(modulePathOf(model_, card.item.node).back()))}};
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
