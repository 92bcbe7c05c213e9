#pragma once

#include <QWidget>

#include <array>

namespace fuselens::ui {

/// What the window shows until a model is open: samples and recent files.
class Welcome : public QWidget {
    Q_OBJECT

public:
    Welcome(QAction* open, const QStringList& recentFiles);

signals:
    void fileChosen(const QString& path);
};

struct Sample {
    const char* file;
    const char* title;
    const char* shows;

    /// Copies it out of the program into the user's cache folder, and gives that path.
    QString unpack() const;
};

inline constexpr std::array samples{
    Sample{"bert.onnx", "BERT", "layer norms, Gelu, reshapes and residual sums"},
    Sample{"convnext.onnx", "ConvNeXt", "norms and Gelu in a convolutional network"},
    Sample{"bert-int8.onnx", "Quantised BERT", "Gelu in int8, which needs another target"},
    Sample{"near-misses.onnxtxt", "Near misses", "two rarer layer norms, and look-alikes that must not fuse"},
};

} // namespace fuselens::ui
