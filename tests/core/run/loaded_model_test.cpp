#include "core/run/loaded_model.h"
#include "core/run/samples/samples.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class LoadedModelTest : public QObject {
    Q_OBJECT

private slots:
    void probesFollowTheOutputs() {
        const Model model = modelOf("g (float[2] x) => (float[2] y) { inner = Neg(x) y = Relu(inner) }");
        const Outputs outputs =
            LoadedModel(model, {}, {"inner"}).run({{"x", Tensor::of(ElementType::Float32, {2}, {1, -2})}});
        QCOMPARE(outputs.at(0).numbers(), std::vector<double>({0, 2}));
        QCOMPARE(outputs.at(1).numbers(), std::vector<double>({-1, 2}));
    }

    void aRunStartsWhileAnotherIsInFlight() {
        const LoadedModel counter(modelOf(R"(g (int64 rounds) => (float y) <float zero = {0}, float one = {1}> {
            y = Loop(rounds, "", zero) <body = b (int64 i, bool go, float sum) => (bool on, float next) {
                on = Identity(go) next = Add(sum, one) }> })"),
                                  RunSettings());
        const auto rounds = [](std::int64_t count) { return Feed{{"rounds", Tensor::of({count})->reshaped({})}}; };
        double counted = 0;
        const Progress meanwhile{[&](auto... /*stage*/) {
            counted = counter.run(rounds(3)).at(0).numbers().at(0);
            throw Cancelled();
        }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, counter.run(rounds(INT64_MAX), meanwhile));
        QCOMPARE(counted, 3);
    }

    void samplesKnowWhatEachInputIsFor() {
        const Model decoder = modelOf(R"(g (int64[batch, new] ids, int64[batch, new] position_ids,
                float[batch, cache_length, 2] cache, int64[batch, total] mask) => (float[batch, ?, 2] all)
                <float[3, 2] table = {1, 2, 3, 4, 5, 6}> {
            rows = Gather(table, ids) all = Concat <axis = 1> (cache, rows) })");
        const Feed sample = samplesFor(decoder, {}, 1).at(0);
        QCOMPARE(sample.at("cache")->dims, (Integers{1, 128, 2}));
        QCOMPARE(sample.at("position_ids")->numbers(), std::vector<double>{128});
        QCOMPARE(sample.at("mask")->numbers(), std::vector<double>(129, 1));
        QCOMPARE_LT(sample.at("ids")->numbers().at(0), 3);
    }
};

const Suite<LoadedModelTest> loadedModelTest;

} // namespace fuselens::tests

#include "loaded_model_test.moc"
