#include "ui/canvas/theme.h"

#include <QApplication>
#include <QPalette>
#include <QSettings>
#include <QStyleHints>

#include <algorithm>
#include <array>
#include <cmath>

namespace fuselens::ui::theme {
namespace {

constexpr auto choiceKey = "theme";
const Palette* shown = &light;

struct Category {
    QRgb colour;
    /// An operator belongs here if its name contains one of these.
    std::vector<std::string_view> words;
    /// A module belongs here if its name contains one of these, ignoring case.
    std::vector<const char*> moduleWords;
};

const std::vector<Category>& categories() {
    static const std::vector<Category> all{
        {0x6b4f8f, {"Quantize", "Cast"}},
        {0x2f6b4f, {"Norm", "LRN"}, {"norm", "ln_", "bn"}},
        {0x8a3d66, {"Attention", "Rotary"}, {"attn", "attention", "rotary"}},
        {0x34598f,
         {"MatMul", "Gemm", "Conv", "Einsum", "LSTM", "GRU", "RNN"},
         {"mlp", "proj", "dense", "conv", "head", "fc"}},
        {0x8f3b2c,
         {"elu", "Elu", "Sigmoid", "Tanh", "Softmax", "Softplus", "Swish", "Mish", "Erf", "Clip"},
         {"act_", "activation"}},
        {0x2c6b75, {"Pool", "Reduce", "ArgM", "TopK", "Resize"}, {"pool"}},
        {0x74593f,
         {"hape", "Transpose", "queeze", "Flatten", "Concat", "Split", "Slice", "Gather", "Scatter", "Expand", "Tile",
          "Pad", "Range", "Size"},
         {"embed"}},
    };
    return all;
}

QFont fontOf(int pixels, QFont::Weight weight) {
    QFont font;
    font.setPixelSize(pixels);
    font.setWeight(weight);
    // Hinted text does not keep its width when zoomed.
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

} // namespace

QColor Palette::tint(const QColor& colour, float strength) const {
    return mix(paper, colour, strength);
}

QColor Palette::legible(const QColor& colour) const {
    return paper.lightness() < 128 ? mix(colour, Qt::white, 0.45F) : colour;
}

const Palette& current() {
    return *shown;
}

Choice choice() {
    return static_cast<Choice>(QSettings().value(choiceKey).toInt());
}

void choose(Choice choice) {
    QSettings().setValue(choiceKey, static_cast<int>(choice));
    const bool isDark = choice == Choice::System ? QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark
                                                 : choice == Choice::Dark;
    shown = isDark ? &dark : &light;
    QPalette widgets(shown->tint(shown->terminal, isDark ? 0.9F : 0.6F));
    widgets.setColor(QPalette::Base, shown->card);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        widgets.setColor(role, shown->ink);
        widgets.setColor(QPalette::Disabled, role, shown->tint(shown->faintInk, 0.6F));
    }
    widgets.setColor(QPalette::PlaceholderText, shown->faintInk);
    widgets.setColor(QPalette::Highlight, selection);
    widgets.setColor(QPalette::HighlightedText, Qt::white);
    widgets.setColor(QPalette::Link, shown->legible(selection));
    QApplication::setPalette(widgets);
}

QColor colourOf(const Fusion& fusion, const Survey& survey) {
    // The earlier ones are the easiest to tell apart.
    constexpr std::array<QRgb, 16> colours{0xd9730d, 0x2f6fde, 0x2e8b47, 0xc93a8c, 0x7b4fd6, 0x0e9aa7,
                                           0x9a8400, 0x8a5a44, 0xc62828, 0x2c387e, 0x6b9e0a, 0x7a1f5c,
                                           0x4f7285, 0x0b5d4e, 0xb565c9, 0xd9695f};
    const auto number = survey.numberOf(fusion);
    return number ? QColor(colours.at(*number % colours.size())) : QColor(unchanged);
}

QColor colourOf(const Node& node) {
    if (!node.bodies().empty())
        return 0x7a6a12;
    for (const Category& category : categories())
        if (std::ranges::any_of(category.words, [&](std::string_view word) { return node.op.contains(word); }))
            return category.colour;
    return 0x484e5a;
}

QColor colourOfModule(const QString& name) {
    for (const Category& category : categories())
        if (std::ranges::any_of(category.moduleWords,
                                [&](const char* word) { return name.contains(word, Qt::CaseInsensitive); }))
            return category.colour;
    return fold;
}

QColor mix(const QColor& from, const QColor& to, float share) {
    return QColor::fromRgbF(std::lerp(from.redF(), to.redF(), share), std::lerp(from.greenF(), to.greenF(), share),
                            std::lerp(from.blueF(), to.blueF(), share));
}

QFont titleFont() {
    return fontOf(12, QFont::DemiBold);
}

QFont rowFont() {
    return fontOf(rowTextHeight, QFont::Normal);
}

} // namespace fuselens::ui::theme
