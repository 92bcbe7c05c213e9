// The start page, shown until a model is open: a place to drop one, recent files and samples.
#pragma once

#include <QWidget>

#include <array>

namespace fuselens::ui {

struct Sample {
    const char* file;
    const char* title;
    const char* shows;

    /// The name of its picture among the resources, which `./run pictures` makes.
    QString picture() const { return QString("samples/") + file + ".png"; }
    /// Copies the sample from the program's resources into the user's cache folder, and returns that path.
    QString unpack() const;
};

inline constexpr std::array samples{
    Sample{"bert.onnx", "BERT", "layer norms, Gelu, reshapes and residual sums"},
    Sample{"convnext.onnx", "ConvNeXt", "norms and Gelu in a convolutional network"},
    Sample{"bert-int8.onnx", "Quantised BERT", "Gelu in int8, which needs another target"},
    Sample{"near-misses.onnxtxt", "Near misses", "two rarer layer norms, and look-alikes that must not fuse"},
};

class Welcome : public QWidget {
    Q_OBJECT

public:
    Welcome(QAction* open, const QStringList& recentFiles);

signals:
    void fileChosen(const QString& path);

private:
    QLayout* listOf(const QStringList& recentFiles);
    QLayout* cardOf(const Sample& sample);
};

} // namespace fuselens::ui
