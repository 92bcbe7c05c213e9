// Holds the program to what its releases offer, on which users' scripts, recipes and programs rely. The files beside
// this one were recorded with release 0.1.0, and those in a folder with the release that it names. When a test here
// fails, change the program and leave them as they are.
#include "core/compare/compare_models.h"
#include "core/session/steps/recipe.h"
#include "tests/support/program.h"

#include <QJsonArray>
#include <QJsonObject>

namespace fuselens::tests {
namespace {

const Path release = projectFile("tests/release");

/// Every key at any depth, as "rounds.outputs.name", and again with its type, as "rounds.outputs.name:string".
QStringList keysOf(const QJsonValue& json, const QString& prefix = "") {
    static const QMap<QJsonValue::Type, QString> types{{QJsonValue::Bool, "bool"},
                                                       {QJsonValue::Double, "number"},
                                                       {QJsonValue::String, "string"},
                                                       {QJsonValue::Array, "list"},
                                                       {QJsonValue::Object, "object"}};
    QStringList keys;
    for (const QJsonValue element : json.toArray())
        keys += keysOf(element, prefix);
    for (const QString& key : json.toObject().keys())
        keys += QStringList{prefix + key, prefix + key + ":" + types.value(json[key].type())} +
                keysOf(json[key], prefix + key + ".");
    return keys;
}

} // namespace

class ReleaseTest : public QObject {
    Q_OBJECT

private slots:
    void commandsKeepTheirFlagsExitCodesAndKeys_data() {
        QTest::addColumn<QStringList>("row");
        for (const Path& folder : {release, release / "0.2.0"})
            for (const QStringList& row : tableRows(folder / "commands.tsv"))
                QTest::newRow(qPrintable(row[0])) << row;
    }

    void commandsKeepTheirFlagsExitCodesAndKeys() {
        QFETCH(QStringList, row);
        const QString out = qt(scratchFile("m").parent_path().string());
        std::vector<std::string> arguments;
        for (QString word : row[0].split(' '))
            arguments.push_back(word.replace("OUT", out).replace("ROOT", qt(projectFolder)).toStdString());
        const Run run(fuselensProgram, arguments);
        QVERIFY2(run.code == row[1].toInt(), qPrintable(run.out + run.error));
        const QStringList keys = keysOf(QJsonValue::fromJson(run.out.toUtf8()));
        for (const QString& key : row[2].split(' '))
            QVERIFY2(key == "-" || keys.contains(key), qPrintable(key));
    }

    /// Between them they name a site of every fusion, values in bodies and functions, and values that fusions generate.
    void recipesReplay_data() {
        QTest::addColumn<QString>("model");
        for (const QStringList& row : tableRows(release / "recipes.tsv"))
            QTest::newRow(qPrintable(row[1])) << row[0];
    }

    void recipesReplay() {
        QFETCH(QString, model);
        const Model original = readModel(projectFile(model.toStdString()));
        Revision revision{original};
        const Recipe recipe = Recipe::read(release / "recipes" / QTest::currentDataTag(), revision);
        Outcome outcome;
        QCOMPARE(errorOf([&] { outcome = replay(revision, recipe, nullptr); }), "no error");
        // Every match that a step names is applied, other than tidying, which later fusions may have done already.
        std::map<std::string, std::size_t> named;
        for (const Step& step : recipe.steps)
            if (const auto* matches = std::get_if<steps::ApplyMatches>(&step))
                for (const MatchPlace& place : matches->places)
                    named[place.fusion] += fusionNamed(place.fusion)->phase != Phase::Tidying;
        for (const auto& [fusion, count] : named)
            QVERIFY2(outcome.applied[fusion] >= count, fusion.c_str());
        QVERIFY(outcome.changesModel());
        const Comparison comparison = compareWithinLimits(revision.reference(original), revision.model, {});
        QVERIFY2(comparison.check.answer != CheckResult::Answer::Differs, comparison.check.text().c_str());
    }

    /// These hold edits, shrinking, rules and a target's file.
    void recipesGiveWhatTheyGave_data() {
        QTest::addColumn<QStringList>("row");
        for (const QStringList& row : tableRows(release / "0.2.0/recipes.tsv"))
            QTest::newRow(qPrintable(row[1])) << row;
    }

    void recipesGiveWhatTheyGave() {
        QFETCH(QStringList, row);
        const Path out = scratchFile("out.onnx");
        const Run run{"edit",     projectFile(row[0].toStdString()),
                      "--recipe", release / "0.2.0/recipes" / row[1].toStdString(),
                      "-o",       out};
        QVERIFY2(run.code == 0, qPrintable(run.out + run.error));
        const Model model = readModel(out);
        const auto text = [&](ValueId id) { return model[id].name + ": " + model[id].facts.text(); };
        const Graph& graph = model[Model::mainGraph];
        QCOMPARE(qt(joined(graph.inputs, ", ", text) + " → " + joined(graph.outputs, ", ", text)), row[2]);
        const auto counts = model.operatorCounts();
        for (const QString& op : row[3].split(' '))
            QVERIFY2(op == "-" || counts.contains(op.toStdString()), qPrintable(op));
    }

    void theLibraryExampleCompilesAndWorks() {
        const Path model =
            writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[n] x) => (float[n] y) <float one = {1}> {
        e = Exp(x) a = Add(e, one) p = Log(a) s = Sigmoid(p) y = Mul(p, s) })"));
        const Path out = scratchFile("out.onnx");
        const Run example(std::string(buildFolder) + "/tests/fuselens-released-example", {model, out});
        QVERIFY2(example.code == 0, qPrintable(example.out + example.error));
        VERIFY_CONTAINS(example.out, "softplus at p");
        QCOMPARE(joined(readModel(out).operatorCounts() | std::views::keys, " "), "Softplus com.microsoft.QuickGelu");
    }
};

const Suite<ReleaseTest> releaseTest;

} // namespace fuselens::tests

#include "release_test.moc"
