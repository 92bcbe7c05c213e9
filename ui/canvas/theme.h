// The colours, fonts and sizes of the canvas, and the choice between the light theme and the dark one.
#pragma once

#include "core/session/survey/survey.h"

#include <QColor>
#include <QFont>

namespace fuselens::ui::theme {

/// The colours that differ between the light theme and the dark one.
struct Palette {
    QColor paper;
    QColor card;
    QColor ink;
    QColor faintInk;
    QColor wire;
    QColor terminal;

    /// Blends `colour` with the background: a `strength` of 0 gives `paper`, and 1 gives `colour`.
    QColor tint(const QColor& colour, float strength) const;
    /// Lightens a fill colour on the dark theme, so that it is legible as text or as a line.
    QColor legible(const QColor& colour) const;
};

inline constexpr Palette light{{0xf7, 0xf7, 0xf9}, {0xff, 0xff, 0xff}, {0x22, 0x25, 0x2b},
                               {0x66, 0x6c, 0x78}, {0x55, 0x5b, 0x66}, {0xe4, 0xe6, 0xeb}};
inline constexpr Palette dark{{0x1c, 0x1e, 0x23}, {0x26, 0x29, 0x30}, {0xe6, 0xe8, 0xec},
                              {0xa0, 0xa6, 0xb2}, {0x98, 0x9e, 0xaa}, {0x36, 0x3a, 0x44}};

enum class Choice { System, Light, Dark };

const Palette& current();
Choice choice();
/// Saves the choice in the settings, and applies its colours to the whole program.
void choose(Choice choice);

// Fills that carry white text. Removed and added also differ for those who cannot tell red from green.
inline constexpr QColor selection{0x14, 0x6c, 0xe8};
inline constexpr QColor removed{0xc4, 0x42, 0x12};
inline constexpr QColor added{0x08, 0x78, 0x86};
inline constexpr QColor doubt{0x9a, 0x62, 0x00};
inline constexpr QColor unchanged{0x7c, 0x82, 0x8e};
inline constexpr QColor fold{0x45, 0x52, 0x7a};
inline constexpr QColor hit{0xff, 0xc4, 0x00};

inline constexpr int rowTextHeight = 11;
/// From this zoom on, all text is at least 9 pixels high.
inline constexpr double readableZoom = 9.0 / rowTextHeight + 0.001;
/// Below this zoom, even titles are too small to be made out, so an overview is not shown whole.
inline constexpr double legibleZoom = 0.42;
inline constexpr double titleHeight = 22;
inline constexpr double rowHeight = 16;
inline constexpr double padding = 8;

/// The fusions that occur in one model have different colours, and keep them from step to step. The others are grey.
QColor colourOf(const Fusion& fusion, const Survey& survey);
/// The colour of the operator's category, such as normalization or activation.
QColor colourOf(const Node& node);
/// The colour of the category that the name suggests, such as attention for "self_attn".
QColor colourOfModule(const QString& name);
QColor mix(const QColor& from, const QColor& to, float share);

QFont titleFont();
QFont rowFont();

} // namespace fuselens::ui::theme
