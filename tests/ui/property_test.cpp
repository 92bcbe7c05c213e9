// Whatever the model's spelling and the order of clicks, an export is valid and computes the same, and undo leads back.
// FUSELENS_SEEDS=N tries more variants of each model.
#include "core/files/check.h"
#include "core/files/write.h"
#include "tests/support/mutation.h"
#include "tests/support/random_steps.h"
#include "ui/document/document.h"

#include <QCoreApplication>
#include <QEventLoop>

#include <algorithm>
#include <utility>

namespace fuselens::tests {
namespace {

void settle(const ui::Document& document) {
    while (document.isBusy())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

std::string exportOf(const Model& model) {
    return bytesOf(exportModel(model, model, scratchFile("out.onnx"), {.check = false}).path);
}

/// A variant that is a valid model and runs.
Path validVariant(const Model& model, bool perturbs, std::mt19937& random) {
    for (int tries = 0; tries < 20; ++tries) {
        const Path path = mutated(model, perturbs && tries < 10, random);
        const Model variant = readModel(path);
        if (checkerComplaint(variant).empty() && errorOf([&] { differences(variant, variant); }) == "no error")
            return path;
    }
    throw std::logic_error("no variant of the model runs");
}

} // namespace

class PropertyTest : public QObject {
    Q_OBJECT

private slots:
    void anyClicksOnAnyVariant_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<int>("seed");
        std::vector<Path> models;
        for (const char* name :
             {"gelu_half_first", "gelu_sqrt_node", "gelu_in_if", "gelu_in_function", "ln_plain", "ln_two_consumers",
              "ln_casts_inside", "ln_opset18_axes_input", "ln_duplicated_sub", "nchw_plain", "tf_plain",
              "reshape_three_mul", "reshape_four_div", "bias_add_plain", "qgelu_shape_consumer"})
            models.push_back(caseFile(name));
        for (const QStringList& row : tableRows(projectFile("tests/models/real.tsv")))
            if (const Path path = projectFile("tests/models/" + row[0].toStdString());
                !std::ranges::contains(models, path))
                models.push_back(path);
        for (const Path& path : models)
            for (int seed = 0;
                 seed < std::max(isTextFormat(path) ? 6 : 2, qEnvironmentVariableIntValue("FUSELENS_SEEDS")); ++seed)
                QTest::addRow("%s %d", path.stem().c_str(), seed) << qt(path.string()) << seed;
    }

    void anyClicksOnAnyVariant() {
        QFETCH(QString, file);
        QFETCH(int, seed);
        std::seed_seq seeds{seed, static_cast<int>(std::filesystem::file_size(file.toStdString()))};
        std::mt19937 random(seeds);
        ui::Document document;
        QStringList complaints;
        connect(&document, &ui::Document::failed, [&](const QString& text) { complaints += text; });
        connect(&document, &ui::Document::reported, [&](const QString&, const QString& text) { complaints += text; });
        document.open(validVariant(readModel(file.toStdString()), seed % 2 == 1, random));
        settle(document);
        const Model original = document.model();
        const std::string untouched = exportOf(original);
        const auto perform = [&](const Step& step) {
            document.editor().perform(step);
            settle(document);
        };

        const std::vector<TargetPtr>& targets = Registry::builtIn()->targets();
        perform(steps::SetTarget{targets.at(random() % targets.size())->name});
        for (int click = 0; click < 8; ++click) {
            std::vector<MatchKey> offered;
            for (const Finding& finding : document.snapshot()->survey.findings())
                if (finding.kind == Finding::Kind::Applicable && !finding.key.fusion->isForOneSequence)
                    offered.push_back(finding.key);
            std::ranges::shuffle(offered, random);
            offered.resize(std::min<std::size_t>(offered.size(), 1 + random() % 4));
            perform(steps::ApplyMatches::of(document.model(), offered));
        }
        perform(applyAll());
        // A match that the check had to leave out is a fault in a rule.
        QCOMPARE(complaints.join('\n'), "");
        QCOMPARE(differencesUnlessDead(original, exported(document.model(), original)), "");

        document.history().setIndex(0);
        settle(document);
        QVERIFY(exportOf(document.model()) == untouched);
    }

    void anyEditsAndFusionsInAnyOrder_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<int>("seed");
        for (const Path& path :
             {caseFile("gelu_in_if"), caseFile("gelu_in_function"), caseFile("ln_two_consumers"),
              caseFile("nchw_plain"), projectFile("tests/models/simplify/channels_last_block.onnxtxt"),
              projectFile("tests/models/zoo/vit-op14.onnx")})
            for (int seed = 0; seed < std::max(2, qEnvironmentVariableIntValue("FUSELENS_SEEDS")); ++seed)
                QTest::addRow("%s %d", path.stem().c_str(), seed) << qt(path.string()) << seed;
    }

    void anyEditsAndFusionsInAnyOrder() {
        QFETCH(QString, file);
        QFETCH(int, seed);
        std::seed_seq seeds{seed, static_cast<int>(std::filesystem::file_size(file.toStdString()))};
        std::mt19937 random(seeds);
        ui::Document document;
        document.open(file.toStdString());
        settle(document);
        std::vector<std::string> exports{exportOf(document.model())};
        for (int tries = 0; tries < 40 && exports.size() <= 10; ++tries) {
            document.editor().perform(randomStep(document.snapshot()->survey, random));
            settle(document);
            const std::string now = exportOf(document.model());
            if (std::cmp_less(document.history().count(), exports.size())) {
                QVERIFY2(now == exports.back(), "a step that was refused has changed the model");
                continue;
            }
            exports.push_back(now);
            const Model reread = readModel(writeFile(scratchFile("step.onnx"), now));
            QVERIFY2(checkerComplaint(reread).empty(),
                     (checkerComplaint(reread) + document.session().recipe().text()).c_str());
        }
        QCOMPARE_GT(exports.size(), 3);
        const std::string recipe = document.session().recipe().text();
        const QString error = errorOf([&] { document.session().exportTo(scratchFile("out.onnx"), {}); });
        QVERIFY2(error == "no error", qPrintable(error + qt(recipe)));

        EditSession again(EditSession::read(file.toStdString()));
        again.perform(Recipe::read(writeFile(scratchFile("recipe.json"), recipe)));
        QVERIFY2(exportOf(again.model()) == exports.back(), recipe.c_str());
        for (const auto [index, bytes] : std::views::enumerate(exports) | std::views::reverse) {
            document.history().setIndex(static_cast<int>(index));
            settle(document);
            QVERIFY(exportOf(document.model()) == bytes);
        }
    }
};

const Suite<PropertyTest> propertyTest;

} // namespace fuselens::tests

#include "property_test.moc"
