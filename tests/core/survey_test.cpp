#include "core/fusions/catalogue.h"
#include "tests/support/models.h"

#include <random>

namespace fuselens::tests {

namespace {

QStringList linesOf(const std::vector<Finding>& findings) {
    QStringList lines;
    for (const Finding& finding : findings)
        lines.append(qt(std::format("{} at {}: {} {}", finding.key.fusion->name, finding.key.result.index,
                                    joined(finding.nodes, " ", [](NodeId node) { return std::to_string(node.index); }),
                                    finding.reason)));
    return lines;
}

} // namespace

class SurveyTest : public QObject {
    Q_OBJECT

private slots:
    void buildingOnAnEarlierSurveyFindsTheSame_data() {
        QTest::addColumn<QString>("file");
        for (const char* file :
             {"resources/samples/bert.onnx", "resources/samples/convnext.onnx", "resources/samples/near-misses.onnxtxt",
              "tests/models/zoo/llama-cache-op14.onnx", "tests/models/zoo/gpt2-op14.onnx"})
            QTest::newRow(file) << file;
    }

    void buildingOnAnEarlierSurveyFindsTheSame() {
        QFETCH(QString, file);
        std::mt19937 random(file.size());
        std::vector<Workpiece> history{{readModel(projectFile(file.toStdString()))}};
        Survey latest(history.back(), catalogue());
        for (int click = 0; click < 25; ++click) {
            std::vector<Finding> offered = latest.findings();
            std::erase_if(offered, [&](const Finding& finding) {
                return finding.kind != Finding::Kind::Applicable || (click % 2 == 0 && finding.key.fusion->isMinor);
            });
            if (history.size() > 1 && (offered.empty() || random() % 5 == 0)) {
                history.pop_back();
            } else {
                Workpiece next = history.back();
                perform(next, steps::ApplyMatches::of(next.model, {offered.at(random() % offered.size()).key}),
                        nullptr);
                history.push_back(next);
            }
            latest = Survey(history.back(), catalogue(), &latest);
            const QStringList kept = linesOf(latest.findings());
            const QStringList anew = linesOf(Survey(history.back(), catalogue()).findings());
            for (const auto [one, other] : std::views::zip(kept, anew))
                QCOMPARE(one, other);
            QCOMPARE(kept.size(), anew.size());
        }
    }
};

const bool registered = registerSuite<SurveyTest>();

} // namespace fuselens::tests

#include "survey_test.moc"
