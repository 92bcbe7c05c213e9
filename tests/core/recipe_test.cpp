#include "core/recipe/recipe.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

/// Format version 1, with every kind of step. Users have such files, so this text must always open.
const std::string version1 = R"({
  "fuselens_recipe": 1,
  "steps": [
    {"target":"ort-cuda"},
    {"keep_opset":true},
    {"freeze_initializers":true},
    {"dimension":"batch","size":2},
    {"apply":[{"fusion":"gelu","at":"active"}]},
    {"apply_all":["layer-norm-tf"]}
  ]
}
)";

Recipe recipeOf(const std::string& text) {
    return Recipe::read(writeFile(scratchFile("recipe.json"), text));
}

std::string sampleText() {
    return bytesOf(projectFile("resources/samples/near-misses.onnxtxt"));
}

} // namespace

class RecipeTest : public QObject {
    Q_OBJECT

private slots:
    void isWrittenAsItWasRead() {
        const Path path = scratchFile("again.json");
        recipeOf("\xEF\xBB\xBF" + replaced(version1, "\n", "\r\n")).write(path);
        QCOMPARE(bytesOf(path), version1);
    }

    void replaysOnOtherWeightsAndNodeNames() {
        const Model original = modelOf(replaced(replaced(sampleText(), "1.1, 1.2", "3.0, 4.0"), "[tf_", "[keras_"));
        Workpiece work{original};
        QCOMPARE(replay(work, recipeOf(version1), nullptr).appliedCount(), 2);
        QCOMPARE(work.target, Target::OrtCuda);
        QCOMPARE(differences(original, exported(work.model, original)), "");
    }

    void aStepThatNoLongerMatchesChangesNothing() {
        Workpiece work{modelOf(replaced(sampleText(), "1.4142135", "1.5"))};
        const QString message = errorOf([&] { replay(work, recipeOf(version1), nullptr); });
        VERIFY_CONTAINS(message, "Step 5 of the recipe (Apply gelu at active)");
        VERIFY_CONTAINS(message, "is 1.5, and must be 1.41421");
        QCOMPARE(work.target, Target::OrtCpu);
    }

    void mistakesAreNamed_data() {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::addColumn<QString>("cause");
        QTest::newRow("newer") << "\": 1" << "\": 2" << "format version 2";
        QTest::newRow("fusion") << "gelu" << "glue" << "step 5: there is no fusion “glue”";
        QTest::newRow("key") << "keep_opset" << "keep" << "step 2: “keep” has no meaning here";
        QTest::newRow("size") << ":2}" << ":2.5}" << "step 4: the size must be a whole number";
        QTest::newRow("comma") << "true}," << "true}" << "line 6";
    }

    void mistakesAreNamed() {
        QFETCH(QString, from);
        QFETCH(QString, to);
        QFETCH(QString, cause);
        const QString message = errorOf([&] { recipeOf(replaced(version1, from.toStdString(), to.toStdString())); });
        VERIFY_CONTAINS(message, "recipe.json");
        VERIFY_CONTAINS(message, cause);
    }

    void flagsSayWhatTheyCan() {
        Recipe recipe = recipeOf(version1);
        QVERIFY(!recipe.flags());
        recipe.steps.erase(recipe.steps.begin() + 4);
        QCOMPARE(joined(recipe.flags().value(), " "),
                 "--freeze-initializers --dim batch=2 --target ort-cuda --keep-opset --only layer-norm-tf");
    }
};

const bool registered = registerSuite<RecipeTest>();

} // namespace fuselens::tests

#include "recipe_test.moc"
