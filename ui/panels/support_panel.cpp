#include "ui/panels/support_panel.h"

#include "core/edits/cuts.h"
#include "ui/canvas/theme.h"
#include "ui/dialogs/edit_dialog.h"

#include <algorithm>

namespace fuselens::ui {
namespace {

QString legendFor(const Placement& placement) {
    const auto entry = [](const QColor& colour, const QString& sign, std::string_view words) {
        return "<span style='color:" + theme::current().legible(colour).name() + "'>" + sign + "</span>&nbsp;" +
               Page::text(words) + " &nbsp; ";
    };
    return "<p style='margin-bottom:6px'>" + entry(theme::added, "■", placement.provider) +
           entry(theme::doubt, "■", "CPU") + entry(theme::unchanged, "■", "not run") +
           entry(theme::removed, "━", "copied") + "</p>";
}

} // namespace

SupportPanel::SupportPanel(Document& document, GraphView& graph) : Panel(document, graph) {
    connect(&document, &Document::snapshotChanged, this, &SupportPanel::examine);
    connect(&document, &Document::runtimeChanged, this, [this] {
        revision_.reset();
        examine();
    });
    connect(&document.selection(), &Selection::changed, this, &SupportPanel::showList);
    connect(list_, &QTextBrowser::anchorClicked, this, &SupportPanel::follow);
}

void SupportPanel::hideEvent(QHideEvent* /*event*/) {
    // This event also comes when the whole window closes, and by then the graph may be destroyed.
    if (!isHidden())
        return;
    worker_.cancel();
    revision_.reset();
    setSupport(nullptr);
}

void SupportPanel::examine() {
    if (isHidden() || !document_.snapshot())
        return;
    const Revision& now = document_.snapshot()->revision;
    if (revision_ && revision_->registry->target(revision_->target) == now.registry->target(now.target) &&
        now.model.changesSince(revision_->model).empty())
        return;
    revision_ = now;
    setSupport(nullptr);
    const RunSettings settings{.runtime = modestLimits()};
    isAsking_ = Support::canAsk(*settings.runtime.choice, now.targetEntry());
    const auto findRemedies = [now](Support& support, const Progress& progress) {
        support.findRemedies(now.model, now.targetEntry(), progress);
    };
    const auto ask = [now, settings](Support& support, const Progress& progress) {
        support.ask(now.model, {.runtime = settings.runtime, .progress = progress});
    };
    // The table's marks come at once, then the remedies when they have been tried, and last the runtime's answer.
    worker_.start([=, this](const Progress& progress) {
        return [=, this, support = std::make_shared<Support>(Support::of(now.model, now.targetEntry(), progress))] {
            setSupport(support);
            refine(findRemedies, [=, this] {
                if (isAsking_)
                    refine(ask, [this] {
                        isAsking_ = false;
                        showList();
                    });
            });
        };
    });
}

void SupportPanel::refine(const std::function<void(Support&, const Progress&)>& improve,
                          const std::function<void()>& next) {
    worker_.start([=, this, shown = graph_.overlay().support](const Progress& progress) {
        const auto improved = std::make_shared<Support>(*shown);
        improve(*improved, progress);
        return [=, this] {
            setSupport(improved);
            next();
        };
    });
}

void SupportPanel::setSupport(std::shared_ptr<const Support> support) {
    GraphView::Overlay overlay = graph_.overlay();
    overlay.support = std::move(support);
    graph_.setOverlay(overlay);
    showList();
}

void SupportPanel::showList() {
    const auto support = graph_.overlay().support;
    if (!support) {
        list_->showPage("");
        return;
    }
    const Target& target = *revision_->registry->target(revision_->target);
    Page page(revision_->model, support->verdict(target));
    page.wideRow("<p style='margin-bottom:6px'>" + Page::text(support->source()) +
                 (isAsking_ ? " The runtime is being asked…" : "") + "</p>");
    if (support->placement && !support->placement->onDevice.empty())
        page.wideRow(legendFor(*support->placement));
    // The reason for the picked node comes first.
    std::vector<std::uint32_t> order(std::from_range, std::views::iota(0UZ, support->groups.size()));
    std::ranges::stable_partition(order, [&](std::size_t index) {
        return std::ranges::binary_search(support->groups[index].nodes, document_.selection().items().node);
    });
    for (const std::uint32_t index : order) {
        const Support::Group& group = support->groups[index];
        const std::string op = group.op.substr(group.op.rfind('.') + 1);
        page.wideRow("<p style='margin-bottom:6px'><b>" +
                     Page::link("group", index, formatted("{} {}", group.nodes.size(), op)) + "</b> " +
                     (group.isOnHost ? "on the CPU" : "<span class='doubt'>cannot run</span>") + "<br>" +
                     Page::text(group.lack.reason) +
                     (group.remedy ? "<br>Remedy: " + Page::link("remedy", index, group.remedy->description()) : "") +
                     "</p>");
    }
    if (support->placement) {
        page.section("Copied between the two");
        for (const auto [value, isToCpu] : support->placement->crossings)
            page.wideRow(Page::text("To " + (isToCpu ? "CPU" : support->placement->provider) + ": ") +
                         page.link(value));
        page.section("");
    }
    page.wideRow("<span class='faint'>" + Page::text(target.about) + "</span>");
    list_->showPage(page.html());
}

void SupportPanel::follow(const QUrl& link) {
    const auto support = graph_.overlay().support;
    if (!support || document_.isBusy())
        return;
    if (link.scheme() == "value") {
        document_.navigation().goTo({.value = {link.path().toUInt()}});
        return;
    }
    const Support::Group& group = support->groups.at(link.path().toUInt());
    if (link.scheme() == "group") {
        // Each click goes on to the next of its nodes.
        const auto next = std::ranges::upper_bound(group.nodes, document_.selection().items().node);
        const bool isAmong = std::ranges::binary_search(group.nodes, document_.selection().items().node);
        document_.navigation().goTo({.node = isAmong && next != group.nodes.end() ? *next : group.nodes.front()});
    } else if (group.remedy->as<edits::CutAtOutputs>()) {
        new EditDialog(document_, formFor(*group.remedy), window());
    } else {
        document_.editor().edit(*group.remedy);
    }
}

} // namespace fuselens::ui
