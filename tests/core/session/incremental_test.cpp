// After each of many random changes, all that was updated in part must equal what is worked out anew.
#include "core/model/shapes/inference.h"
#include "tests/support/models.h"
#include "tests/support/random_edits.h"
#include "ui/document/snapshot.h"

namespace fuselens::tests {
namespace {

QStringList findingsOf(const Survey& survey) {
    QStringList lines;
    for (const Finding* finding : survey.listed()) {
        QString line =
            qt(finding->key.fusion->name + " " + finding->reason) + " at " + QString::number(finding->key.result.index);
        if (finding->rival.fusion)
            line += " for " + QString::number(finding->rival.result.index) + ":";
        for (const NodeId node : finding->nodes)
            line += " " + QString::number(node.index);
        lines.append(line);
    }
    return lines;
}

QStringList factsOf(const Model& model) {
    QStringList lines;
    for (const ValueId id : model.values()) {
        const Facts& facts = model[id].facts;
        lines.append(qt(model[id].name + " " + facts.text() + " " + shapeText(facts.elements.value_or(Shape()))));
    }
    return lines;
}

/// The values of which the two know another type or rank.
QStringList contradictions(const Model& one, const Model& other) {
    QStringList names;
    for (const ValueId id : one.values())
        if (const Facts &a = one[id].facts, &b = other[id].facts;
            a.shape && b.shape && (a.type != b.type || a.rank() != b.rank()))
            names.append(qt(one[id].name));
    return names;
}

/// The inputs that come from a node with a later position.
QStringList faultsOfOrder(const Model& model) {
    QStringList faults;
    for (const NodeId id : model.nodes())
        for (const ValueId input : model[id].inputs)
            if (const Node* producer = model.producerOf(input);
                producer &&
                (producer->removed || producer->position > model[model.ownerIn(producer->graph, id)].position))
                faults.append(qt(model[input].name));
    return faults;
}

/// What is drawn, whichever band it is in.
QStringList contentsOf(const ui::Scene& scene) {
    const Outline& outline = scene.outline();
    QStringList lines;
    for (const ui::Scene::Spot& spot : scene.spotsIn(scene.bounds())) {
        QStringList words{spot.card->title, spot.card->tooltip, QString::number(spot.card->item.node.index)};
        for (const ui::Card::Row& row : spot.card->rows)
            words.append(row.text);
        for (const layout::Link link : outline.diagram()[spot.item].incoming)
            words.append(QString("%1 from %2").arg(link.value).arg(outline[link.from].key));
        for (const ui::Highlight& highlight : spot.band->highlights)
            if (const auto card = spot.card - spot.band->cards.data();
                card != highlight.blocker && std::ranges::contains(highlight.cards, card))
                words.append(highlight.badge);
        lines.append(words.join(' ') + (outline[spot.item].key == spot.card->item.key ? "" : " is misplaced"));
    }
    for (const ui::Scene::PlacedBand& placed : scene.bands())
        for (const ui::Wire& wire : placed.band->wires)
            lines.append(QString("wire %1 ").arg(wire.value.index) + wire.shape);
    lines.sort();
    lines.removeDuplicates();
    return lines;
}

bool portsMeet(const ui::Scene& scene) {
    for (std::size_t below = 1; below < scene.bands().size(); ++below)
        if (!std::ranges::equal(std::views::keys(scene.bands()[below - 1].band->outPorts),
                                std::views::keys(scene.bands()[below].band->inPorts)))
            return false;
    return true;
}

QString firstDifference(const QStringList& kept, const QStringList& anew) {
    const auto [one, other] = std::ranges::mismatch(kept, anew);
    return kept == anew ? ""
                        : "kept: " + kept.value(one - kept.begin()) + "\nanew: " + anew.value(other - anew.begin());
}

} // namespace

class IncrementalTest : public QObject {
    Q_OBJECT

private slots:
    void updatesEqualAFreshStart_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<int>("seed");
        for (int seed = 0; seed < std::max(1, qEnvironmentVariableIntValue("FUSELENS_SEEDS")); ++seed)
            for (const char* file :
                 {"resources/samples/bert.onnx", "resources/samples/convnext.onnx",
                  "resources/samples/near-misses.onnxtxt", "tests/models/zoo/llama-cache-op14.onnx",
                  "tests/models/zoo/gpt2-op14.onnx", "tests/models/cases/gelu_in_if.onnxtxt",
                  "tests/models/cases/gelu_in_function.onnxtxt", "tests/models/cases/reshape_in_both_branches.onnxtxt"})
                QTest::addRow("%s %d", file, seed) << file << seed;
    }

    void updatesEqualAFreshStart() {
        QFETCH(QString, file);
        QFETCH(int, seed);
        const std::vector<const Fusion*> fusions = Registry::builtIn()->fusions();
        RandomEdits edits({readModel(projectFile(file.toStdString()))}, 100Z * seed + file.size());
        const Viewpoint viewpoint{
            {static_cast<std::uint32_t>((seed + file.size()) % edits.revision().model.graphs().size())}};
        auto kept = std::make_shared<ui::Snapshot>(edits.revision(), fusions, viewpoint, nullptr, Progress());
        for (int turn = 0; turn < 25; ++turn) {
            const RandomEdits::Change change = edits.next(kept->survey);
            const QString what = QString("change %1, %2:\n").arg(turn).arg(qt(change.text));
            const Model& model = edits.revision().model;
            kept = std::make_shared<ui::Snapshot>(edits.revision(), fusions, viewpoint, kept.get(), Progress());
            const ui::Snapshot anew(edits.revision(), fusions, viewpoint, nullptr, {});
            Draft inferred(model);
            inferFacts(inferred);

            for (const QString& fault :
                 {change.infers ? firstDifference(factsOf(model), factsOf(inferred))
                                : contradictions(model, inferred).join(' '),
                  faultsOfOrder(model).join(' '), firstDifference(findingsOf(kept->survey), findingsOf(anew.survey)),
                  firstDifference(contentsOf(kept->scene), contentsOf(anew.scene))})
                QVERIFY2(fault.isEmpty(), qUtf8Printable(what + fault));
            QVERIFY2(portsMeet(kept->scene), qUtf8Printable(what));
        }
    }
};

const Suite<IncrementalTest> incrementalTest;

} // namespace fuselens::tests

#include "incremental_test.moc"
