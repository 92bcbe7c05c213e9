#pragma once

#include "core/picture/outline/wording.h"
#include "ui/canvas/ruler.h"
#include "ui/canvas/scene.h"

namespace fuselens::ui {

/// Words the cards of an outline.
class CardMaker {
public:
    CardMaker(const Outline& outline, const SceneOptions& options);

    Card cardOf(int item) const;
    double widthOf(const Card& card);
    const SizeNames& sizeNames() const { return sizeNames_; }
    /// A hash of all that `cardOf` reads and an edit or a click can change.
    std::uint64_t signatureOf(int item) const;

private:
    struct Tally {
        std::size_t matches = 0;
        std::size_t misses = 0;
    };

    QString summaryOfFold(int item) const;
    void describeTerminal(Card& card, int item) const;
    void describeNode(Card& card) const;
    void addOperands(Card& card, const Node& node) const;
    static void addAttributes(Card& card, const Node& node);
    bool isChip(ValueId id) const;

    const Model& model_;
    const Outline& outline_;
    const Details& details_;
    const SceneOptions& options_;
    SizeNames sizeNames_{model_};
    /// By item, what each fold holds.
    std::unordered_map<int, Tally> tallies_;
    Ruler titles_{theme::titleFont()};
    Ruler rows_{theme::rowFont()};
};

} // namespace fuselens::ui
