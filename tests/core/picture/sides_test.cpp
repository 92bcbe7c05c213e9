// The two sides of a match, as they are folded and labelled.
#include "core/picture/preview/sides.h"
#include "tests/support/models.h"

#include <QRegularExpression>

namespace fuselens::tests {
namespace {

QStringList terminalsOf(const Sides& sides) {
    QStringList titles;
    for (int item = 0; item < sides.outlines[0].diagram().size(); ++item)
        if (const Family* family = sides.outlines[0].familyOf(item))
            titles.append(qt(family->title));
    titles.sort();
    return titles;
}

} // namespace

class SidesTest : public QObject {
    Q_OBJECT

private slots:
    void inputsGoByTheirRoles() {
        const Revision revision{readModel(projectFile("tests/models/zoo/llama-cache-op14.onnx"))};
        const Change change = Change::of(revision.model, *matchesOf(revision, *fusionNamed("attention")).at(1));
        QCOMPARE(change.sides[1].model[change.fused].op, "MultiHeadAttention");
        const QStringList titles = terminalsOf(Sides(change, 2, {}));
        for (const char* role : {"query", "key", "value", "mask", "result"})
            QVERIFY2(titles.contains(role), qUtf8Printable(titles.join(", ")));
    }

    void afterHasMoreCardsOnlyIfItHasMoreNodes() {
        for (const Path& file : std::filesystem::directory_iterator(projectFile("tests/models/zoo"))) {
            const Survey survey({readModel(file)}, fusionsNamed("-"));
            for (const auto group : survey.groups()) {
                if (!group.back()->match)
                    continue;
                const Change change = Change::of(survey.revision().model, *group.back()->match);
                for (int coarseness = Sides::finestFor(change); coarseness <= Sides::coarsest; ++coarseness) {
                    const Sides sides(change, coarseness, {});
                    const std::string place =
                        formatted("{}: {} at {}", file.filename().string(), group.back()->key.fusion->name, coarseness);
                    QVERIFY2(change.countOn(1) > change.countOn(0) ||
                                 sides.outlines[1].diagram().size() <= sides.outlines[0].diagram().size(),
                             place.c_str());
                    QVERIFY2(terminalsOf(sides).filter(QRegularExpression("[_/.]")).empty(), place.c_str());
                }
            }
        }
    }
};

const Suite<SidesTest> sidesTest;

} // namespace fuselens::tests

#include "sides_test.moc"
