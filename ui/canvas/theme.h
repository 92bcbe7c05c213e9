#pragma once

#include "core/match/fusion.h"

#include <QColor>
#include <QFont>

namespace fuselens::ui::theme {

inline constexpr QColor paper{0xf7, 0xf7, 0xf9};
inline constexpr QColor card{0xff, 0xff, 0xff};
inline constexpr QColor ink{0x22, 0x25, 0x2b};
inline constexpr QColor faintInk{0x6a, 0x70, 0x7c};
inline constexpr QColor wire{0x55, 0x5b, 0x66};
inline constexpr QColor terminal{0xe4, 0xe6, 0xeb};
inline constexpr QColor selection{0x14, 0x6c, 0xe8};
inline constexpr QColor removed{0xbe, 0x37, 0x32};
inline constexpr QColor added{0x1d, 0x7f, 0x45};
inline constexpr QColor unchanged{0x87, 0x8d, 0x98};
inline constexpr QColor doubt{0x9a, 0x62, 0x00};

inline constexpr double titleHeight = 22;
inline constexpr double rowHeight = 15;
inline constexpr double padding = 8;

QColor colourOf(const Fusion& fusion);
/// By the operator's category.
QColor colourOf(const Node& node);
/// `colour` laid thinly over the paper.
QColor tint(const QColor& colour, float strength);

QFont titleFont();
QFont rowFont();

} // namespace fuselens::ui::theme
