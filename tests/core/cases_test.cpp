// Runs the file in tests/fusions that FUSELENS_FUSION names.
#include "core/verify/match_checker.h"
#include "tests/support/fusion_cases.h"
#include "tests/support/models.h"

#include <QRegularExpression>

namespace fuselens::tests {

class CasesTest : public QObject {
    Q_OBJECT

    const std::string fusion_ = qEnvironmentVariable("FUSELENS_FUSION").toStdString();
    MatchChecker checker_;

private slots:
    void holds_data() {
        QTest::addColumn<FusionCases::Case>("wanted");
        for (const FusionCases::Case& wanted : FusionCases::read(fusion_).cases)
            QTest::newRow(qUtf8Printable(wanted.name)) << wanted;
    }

    void holds() {
        QFETCH(FusionCases::Case, wanted);
        const Model original = modelOf(wanted.graph);
        Revision revision{original, wanted.target};
        if (wanted.reason) {
            const auto findings = survey(revision, {fusionNamed(fusion_)});
            QCOMPARE(findings.size(), 1);
            VERIFY_CONTAINS(qt(findings.front().reason), *wanted.reason);
            return;
        }

        const Outcome outcome = perform(revision, applyAll(fusion_), &checker_);
        QVERIFY2(outcome.appliedCount() > 0 && outcome.confirmed == outcome.appliedCount() && outcome.leftOut.empty(),
                 outcome.summary().c_str());
        const Model result = exported(revision.model, original);
        static const QRegularExpression plumbing(
            "^(Cast|Concat|Constant|Expand|Gather|Range|Reshape|Shape|Slice|Transpose)$");
        QStringList left;
        for (const NodeId id : result.nodes())
            if (!qt(result[id].op).contains(plumbing))
                left.append(qt(result[id].op));
        left.sort();
        QCOMPARE(left.join(' '), wanted.becomes.value());
        if (wanted.nodes)
            QCOMPARE(result.operatorCount(), *wanted.nodes);
        QCOMPARE(differences(original, result), "");
        // This holds the shape rule of a fused operator against those of its parts.
        for (const ValueId output : original[Model::mainGraph].outputs)
            QCOMPARE(result[valueNamed(result, original[output].name)].facts.text(), original[output].facts.text());
    }
};

const Suite<CasesTest> casesTest;

} // namespace fuselens::tests

#include "cases_test.moc"
