#include "tests/support/suite.h"

#include "ui/canvas/theme.h"
#include "ui/document/match_times.h"

#include <QApplication>
#include <QSettings>

namespace fuselens::tests {

std::map<std::string, std::function<QObject*()>>& suites() {
    static std::map<std::string, std::function<QObject*()>> all;
    return all;
}

QString errorOf(const std::function<void()>& action) {
    try {
        action();
        return "no error";
    } catch (const Error& error) {
        return error.what();
    }
}

Sandbox::Sandbox(int& argc, char** argv) {
    for (const char* folder : {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"})
        qputenv(folder, home_.path().toUtf8());
    application_.emplace(argc, argv);
    QApplication::setOrganizationName("fuselens");
    QApplication::setStyle("Fusion");
    // The order of the list would depend on measured speed.
    QSettings().setValue(ui::MatchTimes::settingKey, false);
    ui::theme::choose(ui::theme::Choice::Light);
}

} // namespace fuselens::tests
