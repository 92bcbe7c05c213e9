#pragma once

#include "core/base/text.h"

#include <QString>

#include <filesystem>

namespace fuselens::ui {

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text);
}

/// A name from a model, for one line of plain text.
inline QString plain(std::string_view name) {
    return qt(printable(name));
}

/// For the widgets that would otherwise take markup in a model's names as theirs.
inline QString escaped(std::string_view text) {
    return qt(text).toHtmlEscaped();
}

/// For buttons and menus, which would take "&" for the mark of a shortcut.
inline QString literal(std::string_view text) {
    return plain(text).replace('&', "&&");
}

inline QString tooltip(const QString& text) {
    return "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

inline std::filesystem::path pathOf(const QString& text) {
    return text.toStdString();
}

} // namespace fuselens::ui
