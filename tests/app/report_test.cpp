#include "tests/support/browser.h"
#include "tests/support/program.h"

#include <QJsonArray>

namespace fuselens::tests {

class ReportTest : public QObject {
    Q_OBJECT

private slots:
    void aRuleIsMadeFromNamesAndUsed() {
        const Path rule = scratchFile("gate.rule");
        const Path model = caseFile("gelu_in_if");
        const Run made{"rule", model, "--nodes", "scaled,erf,gate", "--emit", "acme.Gate", "--as-attribute",
                       "one",  "-o",  rule,      "--json"};
        QCOMPARE(made["matches"].toInt(), 1);
        VERIFY_CONTAINS(qt(bytesOf(rule)), "acme.Gate<one = one>(x)");
        VERIFY_CONTAINS((Run{"fusions", "--rules", rule}.out), "my-gate");
        VERIFY_CONTAINS((Run{"matches", model, "--rules", rule}.out), "my-gate: 1 match");
        const Path picture = scratchFile("match.svg");
        QCOMPARE((Run{"render", model, "--rules", rule, "--match", "my-gate@gate", "-o", picture}.code), 0);
        VERIFY_CONTAINS(qt(bytesOf(picture)), "+ Gate");
        VERIFY_CONTAINS((Run{"rule", model, "--nodes", "nothing", "--emit", "a.B", "-o", rule}.error),
                        "no node that is called “nothing”");
        QCOMPARE((Run{"rule", model, "--nodes", "erf", "--emit", "a.B", "-o", scratchFile("m.onnx")}.code), 2);
    }

    void matchesAreTimedOnlyIfAsked() {
        QVERIFY((Run{"matches", bert, "--json"}["runtime"].isNull()));
        QCOMPARE((Run{"matches", bert, "--input", "x.npz"}.code), 2);
        const Run timed{"matches", bert, "--only", "gelu,bias-add", "--time", "--dim", "seq=16", "--json"};
        const QJsonArray matches = timed["matches"].toArray();
        const double each = matches[0]["time"]["before"].toDouble();
        QCOMPARE_GT(each, 0);
        QCOMPARE(timed["times"]["gelu"]["before"].toDouble(), 2 * each);
        QVERIFY(matches.last()["time"].isUndefined());
        VERIFY_CONTAINS(timed["summary"].toString(), "Times at batch=1\ngelu: 2 matches, ");
        QCOMPARE(timed["runtime"]["provider"].toString(), "CPU");

        const Path report = scratchFile("report.html");
        QCOMPARE((Run{"fuse", bert, "--only", "gelu", "-o", scratchFile("out.onnx"), "--report", report}.code), 0);
        VERIFY_CONTAINS(qt(bytesOf(report)), "timed by itself, at batch=1, seq=64, on ONNX Runtime");
        VERIFY_CONTAINS(qt(bytesOf(report)), ">Time: ");
    }

    void aBrowserShowsTheReportWithNamesAsText() {
        if (!Browser::isThere())
            QSKIP("./run test brings the browser");
        const std::string name = "<script>document.title='run'</script><img src=x>&amp;%1";
        const Path model = writeFile(
            scratchFile("<i>.onnxtxt"),
            replaced(bytesOf(projectFile("resources/samples/near-misses.onnxtxt")), "image_scale", '"' + name + '"'));
        const Path rules =
            writeFile(scratchFile("mine.rule"), "rule wrong # </pre><script>1</script>\n match Erf(x) emit Neg(x)");
        const Path report = scratchFile("report.html");
        const Run fuse{"fuse", model, "-o", scratchFile("out.onnx"), "--rules", rules, "--report", report};
        QVERIFY2(fuse.code == 3, qPrintable(fuse.error));

        Browser browser;
        browser.open(report);
        QCOMPARE(browser.evaluate("document.title").toString(), "<i>.onnxtxt");
        QCOMPARE(browser.evaluate("document.querySelectorAll('script, i, a, link, img:not([src^=\"data:\"])').length")
                     .toInt(-1),
                 0);
        QCOMPARE(browser.evaluate("performance.getEntriesByType('resource').length").toInt(-1), 0);
        QCOMPARE(browser.evaluate("[...document.images].map(image => image.naturalWidth > 200)").toArray(),
                 QJsonArray({true, true}));
        QVERIFY(browser.evaluate("document.documentElement.scrollWidth <= window.innerWidth").toBool());
        QCOMPARE(browser.evaluate("document.querySelectorAll('tr.doubt').length").toInt(), 1);
        const QString text = browser.evaluate("document.body.textContent").toString();
        for (const QString& part :
             {qt(name), qt("layer-norm-nchw: 1 applied"), qt("wrong: 0 applied, 1 left out"), qt("same result, within"),
              qt("is 4, and must be 2"), qt("against the source: same result"), "--rules " + qt(rules.string())})
            VERIFY_CONTAINS(text, part);
    }
};

const Suite<ReportTest> reportTest;

} // namespace fuselens::tests

#include "report_test.moc"
