#pragma once

#include <QString>
#include <QStringList>

#include <map>
#include <random>
#include <vector>

namespace fuselens::tests {

/// Draws graphs in ONNX text from a grammar. With the usual one, tests/models/random_graphs.txt, their inputs have the
/// open sizes `a`, `b`, `c` and `past`, and their output is `y`.
class RandomGraphs {
public:
    struct Grammar {
        /// In tests/models.
        std::string file;
        /// The graph around the constants %1, the nodes %2 and the result %3.
        QString frame;
        int depth = 0;
    };

    explicit RandomGraphs(unsigned seed);
    RandomGraphs(unsigned seed, Grammar grammar);

    std::size_t productionCount() const { return productions_.size(); }
    /// A model that ends in this line of the grammar.
    std::string modelEndingIn(std::size_t production);

private:
    struct Production {
        QString kind;
        int firstOpset = 0;
        int lastOpset = 0;
        QString node;
    };

    std::size_t below(std::size_t count) { return engine_() % count; }
    QString withChoicesMade(QString text);
    QString withConstantsNamed(QString text);
    QString valueOf(const QString& kind, int depth);
    QString resultOf(const Production& production, int depth);
    QString freshName() { return QString("v%1").arg(++names_); }

    Grammar grammar_;
    std::vector<Production> productions_;
    std::map<QString, QString> leaves_;
    std::mt19937 engine_;
    int opset_ = 0;
    int names_ = 0;
    QStringList constants_;
    QStringList nodes_;
};

} // namespace fuselens::tests
