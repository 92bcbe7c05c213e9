// Nothing in a picture covers anything else, no picture has a cycle or unlike repeats, and every match can be read.
// FUSELENS_MODELS=A:B tries other models.
#include "tests/support/driver.h"
#include "tests/support/overview.h"

#include <QDir>

namespace fuselens::tests {
namespace {

using Boxes = std::vector<std::pair<QString, QRectF>>;

bool crosses(const QPainterPath& wire, const QRectF& rect) {
    if (!wire.controlPointRect().adjusted(-1, -1, 1, 1).intersects(rect))
        return false;
    const QPolygonF line = wire.toSubpathPolygons().value(0);
    for (const auto [from, to] : line | std::views::pairwise)
        for (int step = 0, steps = 1 + static_cast<int>(QLineF(from, to).length()); step <= steps; ++step)
            if (rect.contains(from + (to - from) * step / steps))
                return true;
    return false;
}

Boxes labelsOf(const ui::Band& band) {
    Boxes labels;
    for (const ui::Wire& wire : band.wires)
        if (!wire.label.isNull())
            labels.emplace_back("label " + wire.shape, wire.label);
    for (const ui::Frame& frame : band.frames)
        labels.emplace_back("title " + frame.title, frame.label);
    return labels;
}

QStringList collisionsIn(const ui::Band& band) {
    QStringList faults;
    Boxes boxes = labelsOf(band);
    for (const auto& label : boxes)
        if (std::ranges::any_of(band.wires, [&](const ui::Wire& wire) { return crosses(wire.path, label.second); }))
            faults.append(label.first + " crosses a wire");
    for (const ui::Card& card : band.cards)
        boxes.emplace_back("card " + card.title, card.rect);
    for (const ui::Tag& tag : band.tags)
        boxes.emplace_back("tag " + tag.text, tag.rect);
    for (const auto [index, box] : std::views::enumerate(boxes)) {
        if (!ui::grown(band.bounds, 0.5).contains(box.second))
            faults.append(box.first + " leaves its band");
        for (const auto& other : boxes | std::views::take(index))
            if (box.second.intersects(other.second))
                faults.append(box.first + " covers " + other.first);
    }
    for (const ui::Highlight& highlight : band.highlights)
        if (!highlight.isMinor() &&
            !ui::grown(band.cards[highlight.cards.back()].rect, 0.1).contains(highlight.badgeRect))
            faults.append("badge " + highlight.badge + " leaves its card");
    return faults;
}

QString collisionsIn(const ui::Scene& scene) {
    QStringList faults;
    for (const ui::Scene::PlacedBand& placed : scene.bands())
        faults += collisionsIn(*placed.band);
    for (const auto [before, placed] : scene.bands() | std::views::pairwise) {
        if (ui::grown(before.rect(), -0.5).intersects(placed.rect()))
            faults.append("two bands overlap");
        const std::vector<ui::Wire> joins = scene.joinsInto(placed);
        if (joins.size() != before.band->outPorts.size() || joins.size() != placed.band->inPorts.size())
            faults.append("a wire ends between two bands");
        for (const ui::Wire& join : joins)
            for (const ui::Scene::Spot& spot : scene.spotsIn(ui::grown(join.path.controlPointRect(), 1)))
                if (crosses(join.path, spot.rect))
                    faults.append("a wire between two bands crosses " + spot.card->title);
    }
    return faults.mid(0, 5).join("; ");
}

QList<QRectF> outerRowsOf(const ui::Scene& scene) {
    QList<QRectF> rects;
    for (const ui::Scene::Spot& spot : scene.spotsIn(scene.bounds()))
        if (scene.outline().familyOf(spot.item))
            rects.append(spot.rect);
    return rects;
}

} // namespace

class GeometryTest : public QObject {
    Q_OBJECT

private:
    static void addModels() {
        QTest::addColumn<QString>("file");
        QStringList files = qEnvironmentVariable("FUSELENS_MODELS").split(':', Qt::SkipEmptyParts);
        if (files.empty()) {
            for (const char* folder : {"tests/models/zoo", "resources/samples"})
                for (const QFileInfo& file : QDir(projectFile(folder)).entryInfoList({"*.onnx", "*.onnxtxt"}))
                    files.append(file.filePath());
            files.append(qt(caseFile("reshape_in_both_branches").string()));
        }
        for (const QString& file : files)
            QTest::newRow(qPrintable(QFileInfo(file).fileName())) << file;
    }

private slots:
    void nothingOverlaps_data() { addModels(); }

    void nothingOverlaps() {
        QFETCH(QString, file);
        const Model raw = readModel(file.toStdString());
        for (const Model& model : {raw, fused(raw)}) {
            const Survey survey({model}, Registry::builtIn()->fusions());
            std::vector viewpoints(5, Viewpoint::on(model));
            viewpoints[1].folding.base = Folding::Base::Repeats;
            viewpoints[2].folding.base = Folding::Base::Everything;
            viewpoints[3].details = {.names = true, .shapeArithmetic = true};
            viewpoints[4].details.quantisers = false;
            viewpoints[4].openBodies.insert_range(model.graphs());
            for (Viewpoint& viewpoint : viewpoints)
                for (const Orientation orientation : {Orientation::Columns, Orientation::Horizontal}) {
                    viewpoint.details.orientation = orientation;
                    const ui::Scene scene(Outline(model, viewpoint), {.survey = &survey});
                    QCOMPARE(collisionsIn(scene), "");
                    QVERIFY(isAcyclic(scene.outline().diagram()));
                }
        }
        QCOMPARE(unlikeRepeatIn(raw), "");
    }

    void everyMatchCanBeRead_data() { addModels(); }

    /// Tidying leads to further matches, so the walk is repeated after it.
    void everyMatchCanBeRead() {
        QFETCH(QString, file);
        Driver user({1920, 1080});
        user.open(file.toStdString());
        int seen = 0;
        for (const char* fusions : {"", "layer-norm,gelu,rms-norm,reshape,constant-fold,cleanup"}) {
            if (*fusions != 0) {
                user.document().editor().perform(applyAll(fusions));
                user.settle();
            }
            const ui::SnapshotPtr snapshot = user.document().snapshot();
            for (const Finding* finding : snapshot->survey.listed()) {
                if (!finding->match)
                    continue;
                user.document().navigation().goTo({{finding->key}});
                user.settle();
                if (seen++ == 0)
                    user.clickButton("Before and after");
                const QByteArray name =
                    qt(finding->key.fusion->name + " at " + finding->label(snapshot->revision.model)).toUtf8();
                for (const char* side : {"Before", "After"}) {
                    const ui::Canvas& canvas = user.canvas(side);
                    QVERIFY2(canvas.zoom() * ui::theme::rowFont().pixelSize() >= 9, name);
                    QVERIFY2(canvas.visibleArea().contains(canvas.scene().bounds()), name);
                    QVERIFY2(collisionsIn(canvas.scene()).isEmpty(), name + collisionsIn(canvas.scene()).toUtf8());
                }
                QVERIFY2(outerRowsOf(user.canvas("Before").scene()) == outerRowsOf(user.canvas("After").scene()), name);
            }
        }
        QCOMPARE_GT(seen, 0);
    }
};

const Suite<GeometryTest> geometryTest;

} // namespace fuselens::tests

#include "geometry_test.moc"
