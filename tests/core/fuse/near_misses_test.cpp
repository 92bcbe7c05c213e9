#include "core/session/survey/survey.h"
#include "tests/support/models.h"

#include <algorithm>

namespace fuselens::tests {
namespace {

std::vector<Finding> missesOf(const Revision& revision, const std::string& fusions) {
    std::vector<Finding> findings = survey(revision, fusionsNamed(fusions));
    std::erase_if(findings, [](const Finding& finding) { return finding.kind == Finding::Kind::Applicable; });
    return findings;
}

QString reasonsOf(const std::vector<Finding>& findings) {
    return qt(joined(findings, " | ", &Finding::reason));
}

} // namespace

class NearMissesTest : public QObject {
    Q_OBJECT

private slots:
    void lookAlikesGiveTheirReason_data() {
        QTest::addColumn<QStringList>("row");
        for (const QStringList& row : tableRows(projectFile("tests/models/cases/reasons.tsv")))
            QTest::newRow(qPrintable(row[0])) << row;
    }

    void lookAlikesGiveTheirReason() {
        QFETCH(QStringList, row);
        const Revision revision{readModel(caseFile(row[0].toStdString())), "ort-cuda"};
        QCOMPARE(reasonsOf(missesOf(revision, row[1].toStdString())), row[2]);
    }

    void strayOperatorsAreNoNearMiss() {
        const Model model = modelOf(R"(g (float[n, 4] x, float[n, 4] z) => (float[n, 4] y) <float half = {0.5}> {
            a = Mul(x, half)
            m = ReduceMean <axes = [-1]> (a)
            d = Sub(a, m)
            e = Add(d, z)
            y = Div(e, z) })");
        QCOMPARE(reasonsOf(missesOf({model}, "-")), "");
    }

    void aSimplificationIsListedOnlyIfItMayHaveARemedy() {
        const Revision shared{readModel(projectFile("tests/models/simplify/conv_shift_before_padding.onnxtxt"))};
        QCOMPARE(missesOf(shared, "scale-before-conv").size(), 1);
        QCOMPARE(reasonsOf(missesOf(shared, "-")), "");
        const auto misses = missesOf({readModel(caseFile("reshape_dims_swapped"))}, "-");
        QCOMPARE(misses.at(0).remedies.at(0).flag(), "--dim batch=SIZE");
    }

    void aModelThatFusesFullyHasNone() {
        const Model model = readModel(bert);
        QCOMPARE(reasonsOf(missesOf({model, "ort-cuda"}, "gelu,layer-norm,layer-norm-nchw,layer-norm-tf")), "");
        QCOMPARE(reasonsOf(missesOf({fused(model, "-", "ort-cuda"), "ort-cuda"}, "-")), "");
    }

    void equalReasonsAreGrouped() {
        const auto blocked =
            missesOf({readModel(projectFile("resources/samples/bert.onnx")), "ort-cpu", true}, "layer-norm");
        QCOMPARE(blocked.size(), 5);
        QCOMPARE(groupsOf(blocked).size(), 1);
    }

    void remediesRemoveTheObstacle_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("fusion");
        QTest::addColumn<QString>("flag");
        QTest::newRow("target") << "qgelu_plain" << "qordered-gelu" << "--target ort-cuda";
        QTest::newRow("opset") << "ln_opset13" << "layer-norm" << "without --keep-opset";
        QTest::newRow("default") << "gelu_half_overridable" << "gelu" << "--freeze-initializers";
        QTest::newRow("dimension") << "reshape_dims_swapped" << "reshape" << "--dim batch=SIZE";
    }

    void remediesRemoveTheObstacle() {
        QFETCH(QString, model);
        QFETCH(QString, fusion);
        QFETCH(QString, flag);
        const Model original = readModel(caseFile(model.toStdString()));
        Revision revision{original, "ort-cpu", true};
        const Remedy remedy = missesOf(revision, fusion.toStdString()).at(0).remedies.at(0);
        QCOMPARE(qt(remedy.flag()), flag);
        perform(revision, remedy.step, nullptr);
        QCOMPARE(perform(revision, applyAll(fusion.toStdString()), nullptr).appliedCount(), 1);
        QCOMPARE(differences(original, exported(revision.model, original)), "");
    }

    void whyNotHereStartsWithTheClosestFusion() {
        const Model model = readModel(caseFile("ln_fourth_power"));
        auto nodes = model.nodes();
        const NodeId root = *std::ranges::find_if(nodes, [&](NodeId id) { return model[id].is("Sqrt"); });
        const auto replies = whyNotHere(Survey({model}, fusionsNamed("gelu,layer-norm")), root);
        QCOMPARE(replies.at(0).fusion->name, "layer-norm");
        VERIFY_CONTAINS(qt(replies.at(0).sentence), "is 4, and must be 2");
        QCOMPARE(replies.at(1).sentence, "nothing here resembles it");
    }
};

const Suite<NearMissesTest> nearMissesTest;

} // namespace fuselens::tests

#include "near_misses_test.moc"
