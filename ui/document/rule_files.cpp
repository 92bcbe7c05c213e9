#include "ui/document/rule_files.h"

#include "ui/canvas/text.h"

#include <QFileInfo>

#include <utility>

namespace fuselens::ui {

RuleFiles::RuleFiles(Document& document) : document_(document) {
    connect(&watch_, &FileWatch::stirred, this, [this] {
        for (const std::string& source : files_ | std::views::keys)
            if (QFileInfo::exists(qt(source)))
                read(source, false);
    });
}

void RuleFiles::load(const std::filesystem::path& path) {
    const std::string source = QFileInfo(path).absoluteFilePath().toStdString();
    files_[source].reset();
    read(source, true);
}

void RuleFiles::read(const std::string& source, bool isAskedFor) {
    watch_.add(qt(source));
    document_.jobs().inTurn([=, this] {
        document_.jobs().run([=, this, registry = document_.session().registry(),
                              last = files_[source]](const Progress& /*progress*/) -> Worker::Finish {
            const std::string text = readRules(source);
            if (text == last)
                return [] {};
            QString mistake;
            try {
                Registry(registry).addRules(source, text);
            } catch (const FaultyRules& fault) {
                mistake = qt(fault.what());
            }
            const bool isNew = !registry.ruleTexts().contains(source) || registry.ruleTexts().at(source) != text;
            return [=, this] {
                files_[source] = text;
                if (!mistake.isEmpty()) {
                    isAskedFor ? emit document_.failed(mistake) : emit mistaken(mistake);
                    return;
                }
                if (isNew)
                    document_.editor().perform(steps::UseRules{source, text});
                emit reloaded();
            };
        });
    });
}

} // namespace fuselens::ui
