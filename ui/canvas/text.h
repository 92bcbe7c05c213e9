// Converts text from the core to QString, escaped as each kind of widget needs it.
#pragma once

#include "core/base/text.h"

#include <QString>

#include <filesystem>

namespace fuselens::ui {

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text);
}

/// Makes a name from a model fit for one line of plain text.
inline QString plain(std::string_view name) {
    return qt(printable(name));
}

/// Escapes HTML, for widgets that would otherwise render markup in a model's names.
inline QString escaped(std::string_view text) {
    return qt(text).toHtmlEscaped();
}

/// Escapes "&", which buttons and menus would take for the mark of a shortcut.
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
