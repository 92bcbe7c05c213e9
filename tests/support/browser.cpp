#include "tests/support/browser.h"

#include "tests/support/models.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QNetworkProxy>
#include <QNetworkReply>
#include <QRegularExpression>

namespace fuselens::tests {

Browser::Browser() {
    const QString root = qEnvironmentVariable("FUSELENS_BROWSER");
    const Path home = scratchFile("home").parent_path();
    network_.setProxy(QNetworkProxy::NoProxy);
    driver_.setEnvironment({"LD_LIBRARY_PATH=" + root + "/lib", "HOME=" + qt(home.string()), "PATH=/usr/bin:/bin"});
    driver_.start(root + "/bin/geckodriver", {"--port", "0", "--websocket-port", "0"});
    const QRegularExpression listening(R"(Listening on (\S+)\n)");
    for (QString said; address_.isEmpty(); address_ = listening.match(said).captured(1)) {
        if (!driver_.waitForReadyRead(60'000))
            throw std::runtime_error("geckodriver does not start: " + driver_.readAllStandardError().toStdString());
        said += driver_.readAllStandardOutput();
    }
    const QJsonObject firefox{{"binary", root + "/bin/FirefoxApp/firefox"}, {"args", QJsonArray{"-headless"}}};
    const QJsonObject wishes{{"alwaysMatch", QJsonObject{{"moz:firefoxOptions", firefox}}}};
    address_ += "/session/" + ask("POST", "/session", {{"capabilities", wishes}})["sessionId"].toString();
}

Browser::~Browser() {
    try {
        ask("DELETE", "");
    } catch (const std::exception& failure) {
        qWarning("%s", failure.what());
    }
    driver_.kill();
    driver_.waitForFinished();
}

void Browser::open(const std::filesystem::path& page) {
    ask("POST", "/url", {{"url", QUrl::fromLocalFile(qt(page.string())).toString()}});
}

QJsonValue Browser::evaluate(const QString& expression) {
    return ask("POST", "/execute/sync", {{"script", "return " + expression}, {"args", QJsonArray()}});
}

QJsonValue Browser::ask(const QByteArray& verb, const QString& path, const QJsonObject& body) {
    QNetworkRequest request(QUrl("http://" + address_ + path));
    request.setHeader(QNetworkRequest::ContentTypeHeader, "application/json");
    const std::unique_ptr<QNetworkReply> reply(network_.sendCustomRequest(request, verb, QJsonDocument(body).toJson()));
    if (!QTest::qWaitFor([&] { return reply->isFinished(); }, 120'000) || reply->error() != QNetworkReply::NoError)
        throw std::runtime_error("the browser fails: " + (reply->errorString() + reply->readAll()).toStdString());
    return QJsonDocument::fromJson(reply->readAll())["value"];
}

} // namespace fuselens::tests
