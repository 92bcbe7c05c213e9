#pragma once

#include "ui/panels/fusion_model.h"

#include <QTreeView>

namespace fuselens::ui {

/// Lists the findings, and keeps its selection and the document's the same.
class FusionList : public QTreeView {
    Q_OBJECT

public:
    explicit FusionList(Document& document);

protected:
    void drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    void refresh();
    void chooseSelectedRows();
    void selectChosenRows();
    void act(const QModelIndex& index);
    /// The rows of the fusions and their reasons, by a name that they keep across edits.
    std::map<std::string, QModelIndex> branches() const;

    Document& document_;
    FusionModel model_;
    bool isSynchronising_ = false;
};

} // namespace fuselens::ui
