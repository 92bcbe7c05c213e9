// Runs the file in tests/core/fuse/fusions that FUSELENS_FUSION names.
#include "core/compare/compare_models.h"
#include "core/compare/match_checker.h"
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
        Revision revision{wanted.before.empty() ? original : fused(original, wanted.before), wanted.target};
        if (wanted.stays) {
            QCOMPARE(survey(revision, {fusionNamed(fusion_)}).size(), 0);
            return;
        }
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
        QCOMPARE(static_cast<qsizetype>(result.operatorCount()), wanted.nodes.value_or(left.size()));
        QStringList attributes;
        for (const NodeId id : result.nodes())
            for (const Attribute& attribute : result[id].attributes)
                attributes.append(qt(attribute.name + " = " + attribute.text()));
        for (const QString& attribute : wanted.attributes)
            QVERIFY2(attributes.contains(attribute), qUtf8Printable(attributes.join("; ")));
        const auto comparison =
            compareModels(original, result,
                          {.searches = !revision.isForOneSequence(), .hasOneSequence = revision.isForOneSequence()});
        QVERIFY2(comparison.check.answer == CheckResult::Answer::Same, comparison.summary(result).c_str());
        // This holds the shape rule of a fused operator against those of its parts.
        for (const ValueId output : original[Model::mainGraph].outputs)
            if (original[output].facts.shape && !original[output].facts.text().contains('?') &&
                !revision.isForOneSequence())
                QCOMPARE(result[valueNamed(result, original[output].name)].facts.text(), original[output].facts.text());
    }
};

const Suite<CasesTest> casesTest;

} // namespace fuselens::tests

#include "cases_test.moc"
