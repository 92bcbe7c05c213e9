#include "core/session/edit_session.h"
#include "core/session/steps/recipe.h"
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

/// Two layer norms with a bias. The first ends in an Identity, and the second follows a residual.
Model twoNorms() {
    const std::string norm = R"(m# = ReduceMean <axes = [-1]> (x#) d# = Sub(x#, m#) p# = Pow(d#, two)
        v# = ReduceMean <axes = [-1]> (p#) e# = Add(v#, epsilon) r# = Sqrt(e#) u# = Div(d#, r#) s# = Mul(u#, w)
        n# = Add(s#, w) )";
    return modelOf(R"(g (float[b, s, 4] x1, float[b, s, 4] skip) => (float[b, s, 4] y, float[b, s, 4] n2)
        <float two = {2}, float epsilon = {1e-5}, float[4] w = {1, 2, 3, 4}> { x2 = Add(x1, skip) )" +
                   replaced(norm, "#", "1") + replaced(norm, "#", "2") + "y = Identity(n1) }");
}

Recipe recipeWith(const std::string& steps) {
    return recipeOf(R"({"fuselens_recipe": 1, "steps": [)" + steps + "]}");
}

const std::string bothNormsThenSkip =
    R"({"apply": [{"fusion": "layer-norm", "at": "n1"}, {"fusion": "layer-norm", "at": "n2"}]},
    {"apply": [{"fusion": "skip-layer-norm", "at": "n2"}]})";

} // namespace

class RecipeTest : public QObject {
    Q_OBJECT

private slots:
    void aStepThatCannotBeTakenSaysWhy_data() {
        QTest::addColumn<QString>("steps");
        QTest::addColumn<QString>("cause");
        QTest::newRow("a match that is a word") << R"({"apply": ["gelu"]})" << "a match is an object";
        QTest::newRow("a blocked match")
            << R"({"keep_opset": true}, {"target": "onnx"}, {"apply": [{"fusion": "rms-norm", "at": "s1"}]})"
            << "opset";
        QTest::newRow("two matches on the same nodes")
            << R"({"apply": [{"fusion": "layer-norm", "at": "n1"}, {"fusion": "rms-norm", "at": "s1"}]})"
            << "rules out another";
        QTest::newRow("a range of one number")
            << R"({"edit": "shrink", "to": "int8", "nodes": [], "ranges": {"x1": "[1]"}})" << "is two numbers";
    }

    void aStepThatCannotBeTakenSaysWhy() {
        QFETCH(QString, steps);
        QFETCH(QString, cause);
        VERIFY_CONTAINS(errorOf([&] { EditSession(Revision{twoNorms()}).perform(recipeWith(steps.toStdString())); }),
                        cause);
    }

    void aMatchOnAGeneratedValueSurvivesAnotherName_data() {
        QTest::addColumn<QString>("place");
        QTest::newRow("as written now") << R"("at": "gone", "made_for": "y")";
        QTest::newRow("as release 0.2 wrote it") << R"("at": "y_7_1")";
    }

    void aMatchOnAGeneratedValueSurvivesAnotherName() {
        QFETCH(QString, place);
        const QString recipe = R"json({"fuselens_recipe": 1, "steps": [
            {"rules": "rule spell match Sin(x) emit Cos(Neg(Neg(x))) rule pair match Neg(Neg(x)) emit x"},
            {"apply_all": ["spell"]}, {"apply": [{"fusion": "pair", %1}]}]})json";
        EditSession session(Revision{modelOf("g (float[2] x) => (float[2] z) { y = Sin(x) z = Sin(y) }")});
        session.perform(
            Recipe::read(writeFile(scratchFile("r.json"), recipe.arg(place).toStdString()), session.revision()));
        QCOMPARE(countOf(session.model(), "Neg"), 2);
        QCOMPARE(session.model().producerOf(valueNamed(session.model(), "y"))->input(0),
                 valueNamed(session.model(), "x"));
        VERIFY_CONTAINS(qt(session.recipe().text()), R"("made_for":"y")");
    }

    void isWrittenAsItWasRead() {
        const Path path = scratchFile("again.json");
        recipeOf("\xEF\xBB\xBF" + replaced(version1, "\n", "\r\n")).write(path);
        QCOMPARE(bytesOf(path), version1);
    }

    void replaysOnOtherWeightsAndNodeNames() {
        const Model original = modelOf(replaced(replaced(sampleText(), "1.1, 1.2", "3.0, 4.0"), "[tf_", "[keras_"));
        Revision revision{original};
        QCOMPARE(replay(revision, recipeOf(version1), nullptr).appliedCount(), 2);
        QCOMPARE(revision.target, "ort-cuda");
        QCOMPARE(differences(original, exported(revision.model, original)), "");
    }

    void aStepThatNoLongerMatchesChangesNothing() {
        Revision revision{modelOf(replaced(sampleText(), "1.4142135", "1.5"))};
        const QString message = errorOf([&] { replay(revision, recipeOf(version1), nullptr); });
        VERIFY_CONTAINS(message, "Step 5 of the recipe (Apply gelu at active)");
        VERIFY_CONTAINS(message, "is 1.5, and must be 1.41421");
        QCOMPARE(revision.target, "ort-cpu");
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

    void anExceptedMatchComesBackNeitherSmallerNorRenamed_data() {
        QTest::addColumn<QString>("value");
        QTest::newRow("whole") << "n1";
        QTest::newRow("inside a larger one") << "s1";
    }

    void anExceptedMatchComesBackNeitherSmallerNorRenamed() {
        QFETCH(QString, value);
        Revision revision{twoNorms()};
        const auto except = steps::Except::of(
            revision.model, {fusionNamed("layer-norm"), valueNamed(revision.model, value.toStdString())});
        perform(revision, except, nullptr);
        VERIFY_CONTAINS(qt(perform(revision, applyAll(), nullptr).summary()),
                        "Left layer-norm at “" + value + "” alone");
        QCOMPARE(countOf(revision.model, "Identity"), 0);
        QCOMPARE(countOf(revision.model, "ReduceMean"), 2);
        const std::vector<Finding> findings = survey(revision, fusionsNamed("layer-norm"));
        QCOMPARE(findings.size(), 1);
        QCOMPARE(findings.front().kind, Finding::Kind::Excepted);
        QCOMPARE(revision.model[findings.front().key.result].name, "y");

        perform(revision, findings.front().remedies.at(0).step, nullptr);
        perform(revision, applyAll(), nullptr);
        QCOMPARE(countOf(revision.model, "ReduceMean"), 0);
    }

    void anExceptionWaitsForItsMatchButMustMeetIt() {
        const std::string steps = R"({"except": {"fusion": "skip-layer-norm", "at": "n2"}},
            {"apply_all": ["layer-norm"]}, {"apply_all": ["skip-layer-norm"]})";
        Revision revision{twoNorms()};
        VERIFY_CONTAINS(errorOf([&] {
                            replay(revision,
                                   recipeWith(replaced(steps, R"("n2"}},)", R"("n3"}}, {"apply_all": ["cleanup"]},)")),
                                   nullptr);
                        }),
                        "Step 1 of the recipe (Never skip-layer-norm at n3) fails: there is no such match");
        QCOMPARE(replay(revision, recipeWith(steps), nullptr).appliedCount(), 2);
        QCOMPARE(countOf(revision.model, "LayerNormalization"), 2);
    }

    void aRecipeDoesWithoutAnExceptedMatchAndWhatBuiltOnIt() {
        Revision revision{twoNorms()};
        perform(revision, steps::Except{{"layer-norm", "n2"}}, nullptr);
        const Outcome outcome = replay(revision, recipeWith(bothNormsThenSkip), nullptr);
        QCOMPARE(outcome.appliedCount(), 1);
        VERIFY_CONTAINS(qt(outcome.summary()), "such as skip-layer-norm at “n2”");
    }

    void aBudgetRebuildsTheModelAfterAnyNumberOfMatches() {
        const Model model = twoNorms();
        for (const Recipe& recipe :
             {recipeWith(bothNormsThenSkip + R"(, {"apply_all": ["cleanup"]})"), Recipe{{applyAll()}}}) {
            Revision whole{model};
            const auto trail = replay(whole, recipe, nullptr).trail;
            QCOMPARE(trail.size(), 4);
            for (std::size_t count = 0; count <= trail.size(); ++count) {
                Revision part{.model = model, .budget = count};
                QVERIFY(std::ranges::equal(replay(part, recipe, nullptr).trail, trail | std::views::take(count)));
            }
        }
    }

    void exceptionsAreWrittenAsStepsOrFlags() {
        const std::string gelu = "gelu";
        Recipe recipe{{steps::Except{{gelu, "a@b"}}, steps::Except{{gelu, "out", GraphId{1}}},
                       steps::Allow{{gelu, "out", GraphId{1}}}, steps::ApplyAll{{gelu}}}};
        const Path path = scratchFile("recipe.json");
        recipe.write(path);
        VERIFY_CONTAINS(qt(bytesOf(path)), R"({"allow":{"fusion":"gelu","at":"out","graph":1}})");
        const Model model = readModel(caseFile("file_branches_reuse_value_names"));
        QCOMPARE(joined(Recipe::read(path).flags(model).value(), " "),
                 "--except gelu@a@b --target ort-cpu --only gelu");
        recipe.steps.erase(recipe.steps.begin() + 2);
        QVERIFY(!recipe.flags(model));
    }

    void flagsSayWhatTheyCan() {
        Recipe recipe = recipeOf(version1);
        const Model model = modelOf(sampleText());
        QVERIFY(!recipe.flags(model));
        recipe.steps.erase(recipe.steps.begin() + 4);
        QCOMPARE(joined(recipe.flags(model).value(), " "),
                 "--freeze-initializers --dim batch=2 --target ort-cuda --keep-opset --only layer-norm-tf");
    }
};

const Suite<RecipeTest> recipeTest;

} // namespace fuselens::tests

#include "recipe_test.moc"
