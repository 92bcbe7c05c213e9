// The edits that the window offers, and what it asks for each.
#pragma once

#include "core/edits/edit.h"
#include "ui/canvas/marks.h"

#include <QStringList>

namespace fuselens::ui {

struct EditForm {
    struct Field {
        enum class Kind { Text, Choice, Switch, Integer, Number, Paragraph, File };

        QString label;
        QString text;
        Kind kind = Kind::Text;
        /// Shown while it is empty.
        QString placeholder;
        /// For a text, these are suggestions.
        QStringList choices;
        QString help;
    };
    using Texts = std::vector<std::string>;

    QString title;
    std::vector<Field> fields;
    /// From the text of each field. It is called off the interface thread, and throws Error.
    std::function<Edit(const Texts&)> edit;
    /// A button, and the texts that it fills in.
    std::vector<std::pair<QString, QStringList>> presets;
};

struct EditCommand {
    /// Those of the whole model are offered on its page, and the others on that of what is picked.
    enum class Subject { Model, Selection };

    /// As in a menu.
    const char* text;
    const char* keys;
    Subject subject;
    bool (*isUsable)(const Model&, const SelectedItems&);
    EditForm (*form)(const Model&, const SelectedItems&);
};

const std::vector<EditCommand>& editCommands();

/// For an edit that needs no more than a look.
EditForm formFor(const Edit& edit);
EditForm rewiringForm(const Model& model, Use use, ValueId value);

} // namespace fuselens::ui
