#pragma once

#include "tests/support/models.h"

#include <QJsonDocument>
#include <QJsonValue>
#include <QProcess>

namespace fuselens::tests {

/// One run of a program, to its end.
struct Run {
    int code = 0;
    QString out;
    QString error;

    /// Fuselens, with no display.
    Run(std::initializer_list<std::string> arguments) : Run(fuselensProgram, arguments) {}

    Run(const std::string& program, const std::vector<std::string>& arguments) {
        QProcess process;
        start(process, program, arguments);
        process.waitForFinished(-1);
        code = process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1;
        out = process.readAllStandardOutput();
        error = process.readAllStandardError();
    }

    QJsonValue operator[](const char* key) const { return QJsonDocument::fromJson(out.toUtf8())[key]; }

    /// Fuselens gets none of our environment but what the sanitizers need. Other programs get it all.
    static void start(QProcess& process, const std::string& program, const std::vector<std::string>& arguments) {
        if (program.ends_with("/fuselens"))
            process.setEnvironment({"ASAN_OPTIONS=detect_leaks=0"});
        process.start(qt(program), arguments | std::views::transform(qt) | std::ranges::to<QStringList>());
    }
};

} // namespace fuselens::tests
