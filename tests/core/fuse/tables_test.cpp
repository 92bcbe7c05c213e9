// Fuses each model of the tables, and checks the export's operators and results.
#include "core/compare/match_checker.h"
#include "core/model/transaction/assumptions.h"
#include "tests/support/models.h"

#include <QRegularExpression>
#include <QRegularExpressionMatch>

#include <algorithm>

namespace fuselens::tests {
namespace {

int totalOf(const Model& model, const QString& names) {
    const auto isComputedReshape = [&](NodeId id) {
        return model[id].is("Reshape") && model[model[id].inputs[1]].producer && !model[model[id].inputs[1]].stored;
    };
    std::size_t total = 0;
    for (const QString& name : names.split('+'))
        if (name == "ComputedReshape")
            total += std::ranges::count_if(model.nodes(), isComputedReshape);
        else
            total += name == "nodes" ? model.operatorCount() : countOf(model, name.toStdString());
    return static_cast<int>(total);
}

/// A row that lists just one set of sizes runs at no other.
Sizes requiredSizes(const Model& model, const QString& listed) {
    Sizes sizes;
    for (const QString& entry : listed.split(','))
        if (const std::string name = entry.section('=', 0, 0).toStdString();
            !listed.contains(';') && std::ranges::contains(openDimensions(model), name))
            sizes[name] = entry.section('=', 1).toInt();
    return sizes;
}

} // namespace

class TablesTest : public QObject {
    Q_OBJECT

    MatchChecker checker_;

private slots:
    void fusesAsListed_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QStringList>("row");
        for (const char* table : {"tests/models/cases/cases.tsv", "tests/models/exports/cases.tsv",
                                  "tests/models/simplify/cases.tsv", "tests/models/real.tsv"})
            for (const QStringList& row : tableRows(projectFile(table)))
                QTest::newRow(qPrintable(row.mid(0, 3).join(' ')))
                    << qt((projectFile(table).parent_path() / row[0].toStdString()).string()) << row;
    }

    void fusesAsListed() {
        QFETCH(QString, file);
        QFETCH(QStringList, row);
        const Model original = readModel(file.toStdString());
        Revision revision{original, row[1].toStdString()};
        const Outcome outcome = perform(revision, applyAll(row[2].toStdString()), &checker_);
        QVERIFY2(outcome.leftOut.empty() && outcome.unchecked.empty(), outcome.summary().c_str());

        const Model result = exported(revision.model, original);
        static const QRegularExpression expectation(R"(([\w+]+)(<=|=)(\d+))");
        QVERIFY2(row.last().contains(expectation), "the row expects nothing");
        for (const QRegularExpressionMatch& wanted : expectation.globalMatch(row.last())) {
            const int total = totalOf(result, wanted.captured(1));
            const int number = wanted.captured(3).toInt();
            QVERIFY2(wanted.captured(2) == "=" ? total == number : total <= number,
                     qPrintable(QString("%1, but there are %2").arg(wanted.captured()).arg(total)));
        }
        if (outcome.appliedCount() > 0)
            QCOMPARE(differencesUnlessDead(original, result, requiredSizes(original, row[3])), "");
    }
};

const Suite<TablesTest> tablesTest;

} // namespace fuselens::tests

#include "tables_test.moc"
