#include "core/base/background.h"
#include "core/base/error.h"
#include "tests/support/suite.h"

namespace fuselens::tests {

class BackgroundTest : public QObject {
    Q_OBJECT

private slots:
    void tasksRunInOrderAndMayFail() {
        std::string order;
        Background background;
        background.start([&](const Progress& /*progress*/) { order += "a"; });
        auto failing = background.start([](const Progress& /*progress*/) { throw Error("it failed"); });
        auto last = background.start([&](const Progress& /*progress*/) { return order + "b"; });
        QVERIFY_THROWS_EXCEPTION(Error, await(std::move(failing), {}));
        QCOMPARE(await(std::move(last), {}), "ab");
    }

    void cancellingTheOwnerEndsTheTasks() {
        bool hasNextRun = false;
        const auto work = [&] {
            Background background;
            auto endless = background.start([](const Progress& progress) {
                while (true)
                    progress("", 0, 0);
            });
            background.start([&](const Progress& /*progress*/) { hasNextRun = true; });
            await(std::move(endless), {[](auto... /*stage*/) { throw Cancelled(); }});
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, work());
        QVERIFY(!hasNextRun);
    }
};

const Suite<BackgroundTest> backgroundTest;

} // namespace fuselens::tests

#include "background_test.moc"
