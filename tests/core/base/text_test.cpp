#include "core/base/text.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class TextTest : public QObject {
    Q_OBJECT

private slots:
    void numbersHaveTheDigitsThatMatter() {
        QCOMPARE(joined(std::array{1.0, 0.99999803, 0.99123, 0.8765, -0.5, 1 - 1e-14}, " ", cosineText),
                 "1 0.999998 0.9912 0.88 -0.5 1");
        QCOMPARE(joined(std::array{1.0, 0.9996, 0.123, 0.0999, 0.0031, 1e-9}, ", ", percentText),
                 "100%, 100%, 12%, 10%, 0.3%, under 0.1%");
    }

    void aShellGetsEachWordAsItIs() {
        QCOMPARE(joined(std::array{"a/b.onnx", "", "a b", "*=keep", "it's"}, " ", shellWord),
                 "a/b.onnx '' 'a b' '*=keep' 'it'\\''s'");
    }
};

const Suite<TextTest> textTest;

} // namespace fuselens::tests

#include "text_test.moc"
