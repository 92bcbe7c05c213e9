// The set-up of ./run on a machine without micromamba, against a stand-in for its release on loopback.
#include "tests/support/models.h"

#include <QCryptographicHash>
#include <QProcess>
#include <QStandardPaths>
#include <QTcpServer>
#include <QTcpSocket>

namespace fuselens::tests {
namespace {

/// Makes the folder after --prefix, and counts its calls.
const QByteArray installer = "#!/bin/sh\nmkdir -p \"$4\" && echo call >>\"$XDG_CACHE_HOME/calls\"\n";

class FreshMachine {
public:
    QByteArray checksum = QCryptographicHash::hash(installer, QCryptographicHash::Sha256).toHex();
    const Path home = scratchFile("home").parent_path();
    QString output;

    FreshMachine() {
        std::filesystem::create_directory(home / "bin");
        for (const char* tool :
             {"cat", "chmod", "curl", "flock", "head", "mkdir", "mv", "rm", "sha256sum", "touch", "uname", "wget"})
            QFile::link(QStandardPaths::findExecutable(tool), qt((home / "bin" / tool).string()));
        release_.listen(QHostAddress::LocalHost);
        QObject::connect(&release_, &QTcpServer::newConnection, [this] {
            QTcpSocket* client = release_.nextPendingConnection();
            client->waitForReadyRead();
            client->write("HTTP/1.0 200 OK\r\n\r\n" + (client->readAll().contains(".sha256") ? checksum : installer));
            client->disconnectFromHost();
        });
    }

    bool setUp(const std::string& environmentFile) {
        QProcess shell;
        shell.setEnvironment({"PATH=" + qt((home / "bin").string()), "XDG_CACHE_HOME=" + qt(home.string()),
                              QString("FUSELENS_MICROMAMBA_RELEASE=http://127.0.0.1:%1").arg(release_.serverPort())});
        shell.setProcessChannelMode(QProcess::MergedChannels);
        shell.start(QStandardPaths::findExecutable("bash"),
                    {"-c", R"(set -euo pipefail; source "$0"; prefix=$(ensure_environment "$1"); [[ -d $prefix ]])",
                     qt(projectFile("packaging/scripts/environment.sh").string()),
                     qt(writeFile(home / "environment.yml", environmentFile).string())});
        const bool hasEnded = QTest::qWaitFor([&] { return shell.state() == QProcess::NotRunning; }, 60'000);
        output = shell.readAll();
        return hasEnded && shell.exitCode() == 0;
    }

private:
    QTcpServer release_;
};

} // namespace

class EnvironmentTest : public QObject {
    Q_OBJECT

private slots:
    void isCreatedOnceForEachContent() {
        FreshMachine machine;
        QVERIFY2(machine.setUp("name: a"), qPrintable(machine.output));
        VERIFY_CONTAINS(machine.output, "Downloading micromamba");
        QVERIFY(machine.setUp("name: a"));
        QCOMPARE(machine.output, "");
        QVERIFY(machine.setUp("name: b"));
        QVERIFY(!machine.output.contains("Downloading"));
        QCOMPARE(bytesOf(machine.home / "calls"), "call\ncall\n");
    }

    void aDownloadWithAnotherChecksumNeverRuns() {
        FreshMachine machine;
        machine.checksum.fill('0');
        QVERIFY(!machine.setUp("name: a"));
        VERIFY_CONTAINS(machine.output, "published checksum");
        QVERIFY(!std::filesystem::exists(machine.home / "calls"));
        QVERIFY(!std::filesystem::exists(machine.home / "fuselens/micromamba"));
    }
};

const Suite<EnvironmentTest> environmentTest;

} // namespace fuselens::tests

#include "environment_test.moc"
