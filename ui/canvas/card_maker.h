// Writes the title, rows and tooltip of each card of an outline, and measures how wide the card must be.
#pragma once

#include "core/picture/outline/wording.h"
#include "ui/canvas/scene.h"

#include <QFontMetricsF>
#include <QHash>

namespace fuselens::ui {

/// Caches the widths of texts in one font.
class TextWidths {
public:
    explicit TextWidths(const QFont& font) : metrics_(font) {}

    double widthOf(const QString& text) {
        double& width = known_[text];
        if (width == 0)
            width = metrics_.horizontalAdvance(text);
        return width;
    }

private:
    QFontMetricsF metrics_;
    QHash<QString, double> known_;
};

class CardMaker {
public:
    CardMaker(const Outline& outline, const SceneOptions& options);

    Card cardOf(int item) const;
    double widthOf(const Card& card);
    const SizeNames& sizeNames() const { return sizeNames_; }
    /// A hash of all inputs of `cardOf` that an edit or a click can change.
    std::uint64_t signatureOf(int item) const;

private:
    struct FindingCounts {
        std::size_t matches = 0;
        std::size_t misses = 0;
    };

    void describeFold(Card& card, int item) const;
    /// The name of the module around a node, if the node's card should be as brief as the folds around it. Otherwise
    /// "".
    QString briefNameOf(NodeId node, int frame) const;
    void describeTerminal(Card& card, int item) const;
    void describeNode(Card& card) const;
    /// "591k params · 2.36 MB", or "" for nodes without weights.
    QString weightsOf(const std::vector<NodeId>& nodes) const;
    void addOperands(Card& card, const Node& node) const;

    const Model& model_;
    const Outline& outline_;
    const Details& details_;
    const SceneOptions& options_;
    SizeNames sizeNames_{model_};
    /// The number of findings in each fold, by item.
    std::unordered_map<int, FindingCounts> countsOfFold_;
    TextWidths titleWidths_{theme::titleFont()};
    TextWidths rowWidths_{theme::rowFont()};
};

/// Cuts off the start of a long text, since names differ most at their ends.
inline QString shortened(const QString& text, qsizetype limit = 34) {
    return text.size() <= limit ? text : "…" + text.last(limit - 1);
}

} // namespace fuselens::ui
