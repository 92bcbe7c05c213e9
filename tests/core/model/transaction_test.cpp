#include "core/model/transaction/transaction.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class TransactionTest : public QObject {
    Q_OBJECT

    const Model before_ = modelOf(R"(g (float[n, 4] x) => (float[n, 4] y, float[n, 4] z) {
        a = Relu(x) b = Neg(a) y = Exp(b) z = Tanh(x) })");
    Model model_;

    ValueId value(const std::string& name) const { return valueNamed(before_, name); }
    NodeId node(const std::string& result) const { return producerOf(before_, result); }

private slots:
    void init() { model_ = before_; }

    void shapesFollowAnEditAsFarAsItReaches() {
        Transaction edit(model_);
        const NodeId turned =
            edit.addNode({.op = "Transpose", .inputs = {value("a")}, .graph = Model::mainGraph}, {"turned"});
        edit.setInput({node("b"), 0}, edit.model()[turned].output(0));
        const Changes changes = edit.commit();
        QCOMPARE(model_[value("y")].facts.text(), "float32 4×n");
        QCOMPARE(before_[value("y")].facts.text(), "float32 n×4");
        QVERIFY(changes.nodes == std::vector({node("b"), turned}));
        QVERIFY(std::ranges::contains(changes.values, value("y")));
        QVERIFY(!std::ranges::contains(changes.values, value("z")));
        QCOMPARE(exported(model_, model_)[value("y")].facts.rank(), 2);
    }

    void theInterfaceChangesAndWhatIsUnreadGoes() {
        Transaction edit(model_);
        edit.setInputs({value("a")});
        edit.setOutputs({value("b")});
        edit.rename(value("b"), "result");
        edit.commit();
        QCOMPARE(differences(modelOf("g (float[n, 4] a) => (float[n, 4] result) { result = Neg(a) }"),
                             exported(model_, model_)),
                 "");
        QCOMPARE(model_.operatorCount(), 1);
    }

    void aNewFunctionIsExportedAndDoesNotSurviveUndo() {
        Transaction edit(model_);
        const GraphId function = edit.addFunction("acme", "Twice", {"v"});
        const ValueId v = edit.model()[function].inputs.front();
        edit.setOutputs(edit.model()[edit.addNode({.op = "Add", .inputs = {v, v}, .graph = function}, {"sum"})].outputs,
                        function);
        const Node call{.op = "Twice", .domain = "acme", .inputs = {value("a")}, .graph = Model::mainGraph};
        edit.setInput({node("b"), 0}, edit.model()[edit.addNode(call, {"twice"})].output(0));
        edit.commit();

        QCOMPARE(model_.calledBy(call), function);
        QVERIFY(!before_.calledBy(call));
        QCOMPARE(model_[value("y")].facts.text(), "float32 n×4");
        QCOMPARE(differences(modelOf(R"(g (float[n, 4] x) => (float[n, 4] y, float[n, 4] z) {
            a = Relu(x) twice = Add(a, a) b = Neg(twice) y = Exp(b) z = Tanh(x) })"),
                             exported(model_, model_)),
                 "");
    }

    void aLaterValueMovesInFrontOfItsNewReader() {
        Transaction edit(model_);
        edit.setInput({node("a"), 0}, value("z"));
        edit.commit();
        QCOMPARE_LE(model_[node("z")].position, model_[node("a")].position);
        QCOMPARE(countOf(exported(model_, model_), "Tanh"), 1);
    }

    void aBadEditIsRefusedAndNothingIsLost() {
        Transaction edit(model_);
        VERIFY_CONTAINS(errorOf([&] { edit.setInput({node("a"), 0}, value("y")); }), "would close a cycle");
        VERIFY_CONTAINS(errorOf([&] { edit.rename(value("a"), "b"); }), "there is a value “b” already");
        edit.setInputs({value("a")});
        VERIFY_CONTAINS(errorOf([&] { edit.commit(); }), "“x” is still read");
        QVERIFY(model_.changesSince(before_).empty());
    }
};

const Suite<TransactionTest> transactionTest;

} // namespace fuselens::tests

#include "transaction_test.moc"
