// Finds the pairs of fusions whose order matters, by trying each pair the other way round.
#include "core/fuse/order.h"
#include "tests/support/fusion_cases.h"
#include "tests/support/models.h"

#include <algorithm>
#include <set>

namespace fuselens::tests {
namespace {

std::vector<Revision> modelsToOrderOn() {
    std::vector<Revision> models;
    for (const Fusion* fusion : Registry::builtIn()->fusions())
        for (const FusionCases::Case& one : FusionCases::read(fusion->name).cases)
            if (one.becomes)
                models.push_back({modelOf(one.graph), one.target});
    for (const char* folder : {"tests/models/zoo", "resources/samples"})
        for (const std::filesystem::path& file : std::filesystem::directory_iterator(projectFile(folder)))
            if (file.extension() == ".onnx")
                models.push_back({readModel(file), Target::cpu});
    return models;
}

bool applies(Revision& revision, const std::string& fusion) {
    return perform(revision, applyAll(fusion), nullptr).appliedCount() > 0;
}

/// Applies `next`, and then all fusions.
std::size_t nodesInTheEnd(Revision revision, const std::string& next) {
    applies(revision, next);
    perform(revision, applyAll(), nullptr);
    return revision.model.operatorCount();
}

/// Adds "a before b" if, when it is the turn of a, taking b and then a leaves more nodes than taking a and then b.
void addPairsThatMatter(Revision revision, std::set<std::string>& pairs) {
    const std::vector<std::string> names = Registry::builtIn()->defaultFusions();
    for (auto first = names.begin(); first != names.end(); ++first) {
        const Revision before = revision;
        if (!applies(revision, *first))
            continue;
        for (auto second = first + 1; second != names.end(); ++second)
            if (Revision swapped = before;
                applies(swapped, *second) && nodesInTheEnd(swapped, *first) > nodesInTheEnd(revision, *second))
                pairs.insert(*first + " before " + *second);
    }
}

} // namespace

class OrderTest : public QObject {
    Q_OBJECT

private slots:
    void theConstraintsAreThePairsThatMatter() {
        std::set<std::string> found;
        for (const Revision& revision : modelsToOrderOn())
            addPairsThatMatter(revision, found);
        std::set<std::string> written;
        for (const OrderConstraint& constraint : orderConstraints())
            written.insert(formatted("{} before {}", constraint.first, constraint.second));
        const auto onlyIn = [](const auto& one, const auto& other) {
            std::vector<std::string> pairs;
            std::ranges::set_difference(one, other, std::back_inserter(pairs));
            return joined(pairs, ", ");
        };
        QVERIFY2(onlyIn(found, written).empty(), ("Write down why: " + onlyIn(found, written)).c_str());
        QVERIFY2(onlyIn(written, found).empty(), ("Broken, or without a case: " + onlyIn(written, found)).c_str());
    }
};

const Suite<OrderTest> orderTest;

} // namespace fuselens::tests

#include "order_test.moc"
