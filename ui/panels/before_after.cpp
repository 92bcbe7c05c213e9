#include "ui/panels/before_after.h"

#include "ui/canvas/text.h"

#include <QGridLayout>
#include <QScopedValueRollback>

#include <utility>

namespace fuselens::ui {

BeforeAfter::BeforeAfter(Document& document) : document_(document) {
    setAutoFillBackground(true);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setHorizontalSpacing(2);
    grid->setVerticalSpacing(0);
    for (const int side : {0, 1}) {
        Canvas* canvas = canvases_.at(side);
        canvas->setAccessibleName(side == 0 ? "Before" : "After");
        captions_.at(side)->setObjectName(side == 0 ? "beforeCaption" : "afterCaption");
        captions_.at(side)->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        captions_.at(side)->setMargin(5);
        grid->addWidget(captions_.at(side), 0, side);
        grid->addWidget(canvas, 1, side);
        grid->setColumnStretch(side, 1);
        connect(canvas, &Canvas::viewChanged, this, [=, this] { follow(*canvas, *canvases_.at(1 - side)); });
        connect(canvas, &Canvas::hovered, this, &BeforeAfter::highlight);
        connect(canvas, &Canvas::toggled, this, &BeforeAfter::toggle);
        connect(canvas, &Canvas::clicked, this, [=, this](QPointF point) { pick(*canvas, point); });
    }
    connect(&worker_, &Worker::failed, &document, &Document::failed);
}

void BeforeAfter::setChange(std::shared_ptr<const Change> change) {
    change_ = std::move(change);
    viewpoint_ = {.details = document_.navigation().details()};
    viewpoint_.details.names = false;
    isStale_ = true;
    worker_.cancel();
    if (change_ && isVisible())
        layOut({});
}

void BeforeAfter::showEvent(QShowEvent* /*event*/) {
    if (!isStale_)
        return;
    showPreview(nullptr);
    if (change_)
        layOut({});
}

void BeforeAfter::layOut(std::optional<int> coarseness) {
    const QSizeF room = QSizeF(width() / 2.0, height() - captions_[0]->sizeHint().height()) - QSizeF(28, 28);
    worker_.start([=, this, change = change_, viewpoint = viewpoint_](const Progress& /*progress*/) {
        return [this,
                preview = std::make_shared<Preview>(coarseness ? Preview(*change, *coarseness, viewpoint)
                                                               : Preview::fitting(*change, room, viewpoint.details))] {
            isStale_ = false;
            showPreview(preview);
        };
    });
}

void BeforeAfter::showPreview(std::shared_ptr<const Preview> preview) {
    preview_ = std::move(preview);
    for (const std::size_t side : {0, 1}) {
        QString caption = side == 0 ? "<b>Before</b>" : "<b>After</b>";
        if (preview_)
            caption += " &nbsp;" + qt(counted(change_->countOn(side), "node")) + (side == 0 ? " removed" : " added") +
                       (change_->kept.empty() ? "" : QString(", %1 kept").arg(change_->kept.size()));
        captions_.at(side)->setText(caption);
        canvases_.at(side)->setScene(preview_ ? std::shared_ptr<const Scene>(preview_, &preview_->sheets.at(side).scene)
                                              : std::make_shared<Scene>());
    }
    highlight({});
    canvas().fit();
}

void BeforeAfter::follow(const Canvas& leader, Canvas& other) {
    if (isFollowing_)
        return;
    const QScopedValueRollback guard(isFollowing_, true);
    if (leader.isFitted())
        other.fit();
    else
        other.pin(leader.toScene({}), {}, leader.zoom());
}

void BeforeAfter::highlight(ValueId value) {
    std::vector<ValueId> lit;
    if (value && change_) {
        lit.push_back(value);
        for (const auto& result : change_->results)
            if (std::ranges::contains(result, value))
                lit.append_range(result);
    }
    for (Canvas* canvas : canvases_)
        canvas->setLit(lit);
}

void BeforeAfter::toggle(const Handle& handle) {
    if (isStale_)
        return;
    viewpoint_ = viewpoint_.toggled(handle);
    layOut(preview_->coarseness);
}

void BeforeAfter::pick(const Canvas& canvas, QPointF point) {
    const Scene::Spot spot = canvas.scene().spotAt(point);
    if (!spot || isStale_)
        return;
    const Outline::Item item = spot.card->item;
    SelectedItems picked{document_.selection().items().findings};
    if (const std::optional<Handle> handle = canvas.scene().outline().handleOf(spot.item)) {
        toggle(*handle);
    } else if (!picked.findings.empty() && spot.card->fate != Card::Fate::Added) {
        picked.node = item.node;
        picked.value = item.node ? ValueId() : item.value;
        document_.selection().set(picked);
    }
}

} // namespace fuselens::ui
