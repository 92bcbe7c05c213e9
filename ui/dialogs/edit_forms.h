// Declares the edits that the window offers, and the fields that the edit dialog shows for each.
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
        /// The placeholder is shown while the field is empty.
        QString placeholder;
        /// The entries of a Choice, or the completions of a Text.
        QStringList choices;
        QString help;
    };
    using Texts = std::vector<std::string>;

    QString title;
    std::vector<Field> fields;
    /// Builds the edit from the text of each field. It is called off the UI thread, and throws Error.
    std::function<Edit(const Texts&)> edit;
    /// Each preset is the title of a button, and the texts that it fills in.
    std::vector<std::pair<QString, QStringList>> presets;
};

struct EditCommand {
    /// Decides where the properties panel offers the edit: on the page of the model, or of the selection.
    enum class Subject { Model, Selection };

    /// The text of the menu entry, with "&" before its mnemonic.
    const char* text;
    const char* keys;
    Subject subject;
    bool (*isUsable)(const Model&, const SelectedItems&);
    EditForm (*form)(const Model&, const SelectedItems&);
    /// Further words by which the command palette finds the edit.
    const char* keywords = "";
};

const std::vector<EditCommand>& editCommands();

/// A form without fields, for an edit that only needs confirming.
EditForm formFor(const Edit& edit);
EditForm rewiringForm(const Model& model, Use use, ValueId value);

} // namespace fuselens::ui
