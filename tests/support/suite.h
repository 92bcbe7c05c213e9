#pragma once

#include "core/base/error.h"
#include "tests/support/paths.h"
#include "ui/canvas/text.h"

#include <QApplication>
#include <QTemporaryDir>
#include <QTest>

#include <map>
#include <optional>
#include <source_location>

namespace fuselens::tests {

using ui::qt;

/// By the stem of the file that defines each.
std::map<std::string, std::function<QObject*()>>& suites();

/// A suite's file ends by registering it: `const Suite<MyTest> myTest;`.
template <typename Tests>
struct Suite {
    explicit Suite(std::source_location where = std::source_location::current()) {
        suites().emplace(std::filesystem::path(where.file_name()).stem(), [] { return new Tests; });
    }
};

/// The message of the Error that `action` throws, or "no error".
QString errorOf(const std::function<void()>& action);

/// The application, with settings and data of its own.
class Sandbox {
public:
    Sandbox(int& argc, char** argv);

private:
    QTemporaryDir home_;
    std::optional<QApplication> application_;
};

} // namespace fuselens::tests

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString& whole = (text);                                                                                 \
        QVERIFY2(whole.contains(part), qUtf8Printable(whole));                                                         \
    } while (false)

#define TRY_CONTAINS(text, part) QTRY_VERIFY2_WITH_TIMEOUT((text).contains(part), qUtf8Printable(text), 60'000)
