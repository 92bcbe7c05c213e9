// Whichever listed match a user applies first, the model must end as small as Apply all makes it.
#include "tests/support/fusion_cases.h"
#include "tests/support/models.h"

#include <algorithm>
#include <random>

namespace fuselens::tests {
namespace {

/// A layer norm over the channels, as speech models write it.
constexpr auto normBetweenTransposes = R"(g (float[1, 4, n] x) => (float[1, 4, n] y)
    <float two = {2}, float eps = {1e-5}, float[4] scale = {1, 2, 3, 4}, float[4] bias = {4, 3, 2, 1}> {
    t = Transpose <perm = [0, 2, 1]> (x)
    m = ReduceMean <axes = [-1]> (t)
    d = Sub(t, m)
    p = Pow(d, two)
    v = ReduceMean <axes = [-1]> (p)
    e = Add(v, eps)
    r = Sqrt(e)
    q = Div(d, r)
    s = Mul(q, scale)
    b = Add(s, bias)
    y = Transpose <perm = [0, 2, 1]> (b) })";

/// A broadcast as JAX writes it. Only the Reshape's target says that the Expand does nothing.
constexpr auto reshapeAndExpand = R"(g (float[n] x, float[b, 4] z) => (float[b, 4] y) <int64[1] one = {1}> {
    rows = Shape <end = 1> (z)
    target = Concat <axis = 0> (rows, one)
    r = Reshape(x, target)
    e = Expand(r, target)
    y = Sub(z, e) })";

QString findingsIn(const Survey& survey) {
    return qt(joined(survey.listed(), ", ", [](const Finding* finding) {
        return finding->key.fusion->name + (finding->rival.fusion ? " or " + finding->rival.fusion->name : "");
    }));
}

/// Applies single matches and whole rows at random, until the list is empty, and returns what was applied.
QString applyAtRandom(Revision& revision, unsigned seed) {
    std::mt19937 random(seed);
    const std::vector<const Fusion*> fusions = fusionsNamed("-");
    QStringList trail;
    for (auto survey = std::make_unique<Survey>(revision, fusions);;
         survey = std::make_unique<Survey>(revision, fusions, survey.get())) {
        auto rows = survey->groups();
        std::erase_if(rows, [](const auto& row) { return row.front()->kind != Finding::Kind::Applicable; });
        if (rows.empty())
            return trail.join(", ");
        const auto row = rows[random() % rows.size()];
        const MatchKey key = row[random() % row.size()]->key;
        const bool isWhole = random() % 4 == 0;
        for (const Step& step : isWhole ? stepsApplying(*survey, {key.fusion})
                                        : std::vector<Step>{steps::ApplyMatches::of(revision.model, {key})})
            perform(revision, step, nullptr);
        trail.append((isWhole ? "all " : "") + qt(key.fusion->name));
    }
}

/// Arithmetic on sizes costs no time to speak of, and how much of it is left does depend on the order.
std::size_t nodesOnDataIn(const Model& model) {
    return std::ranges::count_if(model.nodes(), [&](NodeId id) {
        const ValueId result = model[id].output(0);
        return !model[id].is("Constant") && !(result && model[result].facts.elements);
    });
}

/// "" if all orders end well, and else the first that does not. With `runs`, one must also give the same results.
QString worseOrderOf(const Revision& start, bool runs = false) {
    Revision best = start;
    perform(best, applyAll(), nullptr);
    for (int seed = 0; seed < std::max(3, qEnvironmentVariableIntValue("FUSELENS_SEEDS")); ++seed) {
        Revision revision = start;
        const QString trail = applyAtRandom(revision, seed);
        // Only Apply all infers the shapes anew and merges equal weights, which no listed match stands for.
        perform(revision, applyAll(), nullptr);
        if (const QString wrong = seed == 0 && runs ? differencesUnlessDead(start.model, revision.model) : QString();
            !wrong.isEmpty())
            return wrong;
        if (nodesOnDataIn(revision.model) <= nodesOnDataIn(best.model))
            continue;
        std::map<std::string, std::ptrdiff_t> surplus(std::from_range, revision.model.operatorCounts());
        for (const auto& [op, count] : best.model.operatorCounts())
            surplus[op] -= static_cast<std::ptrdiff_t>(count);
        std::erase_if(surplus, [](const auto& entry) { return entry.second == 0; });
        return qt(formatted(
                   "seed {} ends with {} nodes for {} ({}) after ", seed, revision.model.operatorCount(),
                   best.model.operatorCount(),
                   joined(surplus, ", ",
                          [](const auto& entry) { return formatted("{:+} {}", entry.second, entry.first); }))) +
               trail;
    }
    return "";
}

} // namespace

class AnyOrderTest : public QObject {
    Q_OBJECT

private slots:
    void theMatchThatApplyAllTakesIsListed() {
        Revision revision{modelOf(normBetweenTransposes)};
        const Survey first(revision, fusionsNamed("-"));
        QCOMPARE(findingsIn(first), "layer-norm, transposes or layer-norm");
        QCOMPARE(first.alternativesTo(*first.listed().front()), std::vector{first.listed().back()});
        QVERIFY(stepsApplying(first, {fusionNamed("transposes")}).empty());
        QCOMPARE(ruledOutText(first, {first.listed().front()->key}), "");
        VERIFY_CONTAINS(qt(ruledOutText(first, {first.listed().back()->key})), "rules out layer-norm");

        QCOMPARE(findingsIn(Survey(revision, fusionsNamed("transposes"))), "transposes");
        revision.keepOpset = true;
        revision.model = modelOf(normBetweenTransposes, 13);
        QCOMPARE(Survey(revision, fusionsNamed("layer-norm,transposes")).applicable(fusionNamed("transposes")).size(),
                 1);
    }

    void anAlternativeThatYieldsDisplacesNoOther() {
        const auto registry = std::make_shared<Registry>(*Registry::builtIn());
        registry->addRules("rules", "rule one match Neg(Abs(x)) emit acme.One(x)\n"
                                    "rule two match Exp(Neg(x)) emit acme.Two(x)\n"
                                    "rule three match Sin(Exp(x)) emit acme.Three(x)");
        Revision revision{.model =
                              modelOf("g (float[4] x) => (float[4] y) { a = Abs(x) b = Neg(a) c = Exp(b) y = Sin(c) }"),
                          .registry = registry};
        const Survey first(revision, registry->fusions());
        QCOMPARE(findingsIn(first), "one, two or one, three");
        perform(revision, steps::Except::of(revision.model, first.listed().front()->key), nullptr);
        QCOMPARE(findingsIn(Survey(revision, registry->fusions(), &first)),
                 findingsIn(Survey(revision, registry->fusions())));
    }

    void modelsEndAsWell_data() {
        QTest::addColumn<QString>("file");
        std::vector<Path> files(std::from_range,
                                qEnvironmentVariable("FUSELENS_MODELS").split(':', Qt::SkipEmptyParts) |
                                    std::views::transform(&QString::toStdString));
        for (const char* folder :
             {"tests/models/zoo", "resources/samples", "tests/models/cases", "tests/models/simplify"})
            files.append_range(std::filesystem::directory_iterator(projectFile(folder)));
        for (const Path& file : files)
            if (file.extension() == ".onnx" || file.extension() == ".onnxtxt")
                QTest::newRow(file.filename().c_str()) << qt(file.string());
    }

    void modelsEndAsWell() {
        QFETCH(QString, file);
        const QString worse = worseOrderOf({readModel(file.toStdString())}, file.contains("/zoo/"));
        QVERIFY2(worse.isEmpty(), qUtf8Printable(worse));
    }

    void casesEndAsWell_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("target");
        QTest::newRow("norm between transposes") << normBetweenTransposes << Target::cpu;
        QTest::newRow("reshape and expand") << reshapeAndExpand << Target::cpu;
        for (const Fusion* fusion : Registry::builtIn()->fusions())
            for (const FusionCases::Case& one : FusionCases::read(fusion->name).cases)
                if (one.becomes)
                    QTest::addRow("%s: %s", fusion->name.c_str(), qUtf8Printable(one.name))
                        << qt(one.graph) << qt(one.target);
    }

    void casesEndAsWell() {
        QFETCH(QString, graph);
        QFETCH(QString, target);
        const QString worse = worseOrderOf({modelOf(graph.toStdString()), target.toStdString()});
        QVERIFY2(worse.isEmpty(), qUtf8Printable(worse));
    }
};

const Suite<AnyOrderTest> anyOrderTest;

} // namespace fuselens::tests

#include "any_order_test.moc"
