#include "tests/support/suite.h"

#include <QApplication>
#include <QTemporaryDir>

#include <iostream>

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

} // namespace fuselens::tests

/// fuselens-tests SUITE [QtTest's arguments]
int main(int argc, char** argv) {
    using fuselens::tests::suites;
    if (argc < 2 || !suites().contains(argv[1])) {
        std::cerr << "Name one of the suites: " << fuselens::joined(suites() | std::views::keys, ", ") << '\n';
        return 2;
    }
    const QTemporaryDir home;
    for (const char* folder : {"XDG_CONFIG_HOME", "XDG_CACHE_HOME"})
        qputenv(folder, home.path().toUtf8());
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("fuselens");
    const std::unique_ptr<QObject> suite(suites()[argv[1]]());
    return QTest::qExec(suite.get(), argc - 1, argv + 1);
}
