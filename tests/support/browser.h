#pragma once

#include <QJsonObject>
#include <QNetworkAccessManager>
#include <QProcess>

#include <filesystem>

namespace fuselens::tests {

/// Firefox without a display, from the environment that FUSELENS_BROWSER names. Each method throws if it fails.
class Browser {
public:
    static bool isThere() { return !qEnvironmentVariableIsEmpty("FUSELENS_BROWSER"); }

    Browser();
    ~Browser();
    Browser(const Browser&) = delete;
    Browser& operator=(const Browser&) = delete;

    void open(const std::filesystem::path& page);
    /// A JavaScript expression in the open page.
    QJsonValue evaluate(const QString& expression);

private:
    QJsonValue ask(const QByteArray& verb, const QString& path, const QJsonObject& body = {});

    QProcess driver_;
    QNetworkAccessManager network_;
    QString address_;
};

} // namespace fuselens::tests
