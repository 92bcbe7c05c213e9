#include "tests/support/driver.h"

#include <QComboBox>
#include <QDropEvent>
#include <QLineEdit>
#include <QMimeData>
#include <QTextBrowser>

namespace fuselens::tests {
namespace {

/// Its class is the strongest colour, after each is multiplied by its weight.
std::string colourClassifier(const std::string& weights) {
    return modelText("g (float[1,3,8,8] image) => (float[1,3] logits) <float[3] w = {" + weights + R"(}> {
        means = ReduceMean <axes = [2, 3], keepdims = 0> (image)
        logits = Mul(means, w) })");
}

void dropOn(QWidget& widget, const std::vector<Path>& files) {
    QList<QUrl> urls;
    for (const Path& file : files)
        urls.append(QUrl::fromLocalFile(qt(file.string())));
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter(QPointF(10, 10), Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&widget, &enter);
    QDropEvent drop({10, 10}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&widget, &drop);
}

} // namespace

class OwnInputsTest : public QObject {
    Q_OBJECT

    Path source_;
    Path rounded_;
    Path photos_;

private slots:
    void initTestCase() {
        source_ = writeFile(scratchFile("source.onnxtxt"), colourClassifier("9, 9, 9"));
        rounded_ = writeFile(source_.parent_path() / "rounded.onnxtxt", colourClassifier("7, 9, 9"));
        writeFile(source_.parent_path() / "config.json", R"({"id2label": {"0": "red", "1": "<b>green", "2": "blue"}})");
        photos_ = scratchFile("photos");
        std::filesystem::create_directory(photos_);
        for (const auto& [name, colour] : {std::pair{"sky.png", QColor(0, 0, 255)},
                                           {"rose.jpg", QColor(255, 0, 0)},
                                           {"a \"lemon\".png", QColor(255, 230, 0)}}) {
            QImage image(40, 30, QImage::Format_RGB32);
            image.fill(colour);
            QVERIFY(image.save(qt((photos_ / name).string())));
        }
        writeFile(photos_ / "broken.jpg", "no picture");
    }

    void aDroppedFolderOfPhotosJudgesAModel() {
        Driver user;
        user.open(rounded_);
        dropOn(user.window, {photos_});
        TRY_CONTAINS(user.text("First samples"), "imagenet");
        QTest::keyClicks(user.widget<QComboBox>("Preparation").lineEdit(), "unit");
        TRY_CONTAINS(user.text("First samples"), "rose.jpg");
        VERIFY_CONTAINS(user.text("First samples"), "image 1×3×8×8");
        dropOn(*QApplication::activeModalWidget(), {source_});
        QTest::keyClicks(&user.widget<QLineEdit>("Lowest first choices kept"), "0.9");
        user.clickButton("Run", QApplication::activeModalWidget());

        for (const char* part : {"misses a budget", "66.7% over 3 samples", "1 file could not be read", "broken.jpg"})
            VERIFY_CONTAINS(user.text("Verification"), part);
        for (const char* part : {"a \"lemon\".png", "“red” (71%) became “<b>green”"})
            VERIFY_CONTAINS(user.text("Worst samples"), part);
        VERIFY_CONTAINS(user.widget<QTextBrowser>("Worst samples").toHtml(), "<img");
    }

    void severalFilesCanBeDroppedAndAreRemembered() {
        Driver user;
        user.open(rounded_);
        dropOn(user.window, {photos_ / "sky.png", photos_ / "a \"lemon\".png"});
        QTest::keyClicks(user.widget<QComboBox>("Preparation").lineEdit(), "bytes");
        user.clickButton("Run", QApplication::activeModalWidget());
        user.clickButton("Results");
        VERIFY_CONTAINS(user.text("Verification"), "2 pictures, as --preprocess bytes says");
        user.press(QKeySequence("Ctrl+I"));
        TRY_CONTAINS(user.text("First samples"), "sky.png");
        user.clickButton("Cancel", QApplication::activeModalWidget());
    }
};

const Suite<OwnInputsTest> ownInputsTest;

} // namespace fuselens::tests

#include "inputs_test.moc"
