#include "tests/support/random_graphs.h"

#include "tests/support/models.h"

#include <QRegularExpression>

#include <algorithm>

namespace fuselens::tests {
namespace {

constexpr int oldestOpset = 11;
constexpr int newestOpset = 23;

constexpr auto frame = R"(g (float[a, b, 4] input, float[a, c, 4] other, float[a, past, 4] past, float[1, 1, 4] single,
    float noise) => (float[] y)
<float[4] row = {1, 2, 3, 4}, float[4, 4] matrix = {1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7},
float[1, 1, 2] kernel2 = {1, 2}, float[1, 1, 3] kernel3 = {1, 2, 3}, uint8[1, 1, 2] taps = {1, 2}, uint8 code = {0},
float[1, 1, 2] gate1 = {1, 2}, float[1, 1, 1] unit1 = {1}, float[1, 3, 2] gate3 = {1, 2, 3, 4, 5, 6},
float[1, 3, 1] unit3 = {1, 2, 3}, int32[1] huge = {1073741824}, int64[1] first = {0}, int64[1] second = {1}%1> {
sizes = Shape(input) batch = Gather(sizes, first) length = Gather(sizes, second)
%2
y = Cast <to = 1> (%3)
})";

/// Replaces the first match, again and again.
QString rewritten(QString text, const QRegularExpression& pattern,
                  const std::function<QString(const QRegularExpressionMatch&)>& replacement) {
    for (auto match = pattern.match(text); match.hasMatch(); match = pattern.match(text))
        text.replace(match.capturedStart(), match.capturedLength(), replacement(match));
    return text;
}

} // namespace

RandomGraphs::RandomGraphs(unsigned seed) : RandomGraphs(seed, {"random_graphs.txt", frame, 3}) {}

RandomGraphs::RandomGraphs(unsigned seed, Grammar grammar) : grammar_(std::move(grammar)), engine_(seed) {
    const QRegularExpression production(R"(^(\w+)(?: (\d*)-(\d*))?: (.*))");
    const auto opset = [](const QString& text, int absent) { return text.isEmpty() ? absent : text.toInt(); };
    for (const QString& line : qt(bytesOf(projectFile("tests/models/" + grammar_.file))).split('\n'))
        if (const auto parts = production.match(line); parts.hasMatch())
            productions_.push_back({parts.captured(1), opset(parts.captured(2), 0),
                                    opset(parts.captured(3), newestOpset), parts.captured(4)});
        else if (!line.isEmpty() && !line.startsWith('#'))
            leaves_[line.section(" = ", 0, 0)] = line.section(" = ", 1);
}

std::string RandomGraphs::modelEndingIn(std::size_t production) {
    const Production& last = productions_.at(production);
    const int first = std::max(last.firstOpset, std::min(oldestOpset, last.lastOpset));
    opset_ = first + static_cast<int>(below(last.lastOpset - first + 1));
    constants_.clear();
    nodes_.clear();
    const QString result = resultOf(last, 0);
    return modelText(grammar_.frame.arg(constants_.join(""), nodes_.join('\n'), result).toStdString(), opset_);
}

QString RandomGraphs::withChoicesMade(QString text) {
    static const QRegularExpression innermost("‹([^‹›]*)›");
    return rewritten(std::move(text), innermost, [this](const QRegularExpressionMatch& match) {
        const QStringList choices = match.captured(1).split('|');
        return choices[static_cast<qsizetype>(below(choices.size()))];
    });
}

QString RandomGraphs::withConstantsNamed(QString text) {
    static const QRegularExpression weights("⟦(.*?)⟧");
    text = rewritten(std::move(text), weights, [this](const QRegularExpressionMatch& match) {
        int count = 1;
        for (const QString& size : match.captured(1).split(','))
            count *= size.toInt();
        QStringList numbers;
        while (numbers.size() < count)
            numbers << QString::number(static_cast<double>(1 + below(8)) / (below(3) == 0 ? -8 : 8), 'f', 3);
        const QString name = freshName();
        constants_ << QString(", float[%1] %2 = {%3}").arg(match.captured(1), name, numbers.join(", "));
        return name;
    });
    static const QRegularExpression literal(R"(\[\[(.*?)\]\]|«(.*?)»)");
    return rewritten(std::move(text), literal, [this](const QRegularExpressionMatch& match) {
        const QString numbers = match.captured(1) + match.captured(2);
        const QString shape = match.hasCaptured(1) ? QString("[%1]").arg(numbers.count(',') + 1) : "";
        const QString name = freshName();
        constants_ << QString(", %1%2 %3 = {%4}").arg(numbers.contains('.') ? "float" : "int64", shape, name, numbers);
        return name;
    });
}

QString RandomGraphs::valueOf(const QString& kind, int depth) {
    std::vector<const Production*> ways;
    for (const Production& production : productions_)
        if (production.kind == kind && production.firstOpset <= opset_ && opset_ <= production.lastOpset)
            ways.push_back(&production);
    if (leaves_.contains(kind) && (ways.empty() || depth >= grammar_.depth || below(grammar_.depth) == 0))
        return withConstantsNamed(withChoicesMade(leaves_.at(kind)));
    return resultOf(*ways.at(below(ways.size())), leaves_.contains(kind) ? depth : depth - 1);
}

QString RandomGraphs::resultOf(const Production& production, int depth) {
    static const QRegularExpression word(R"(@([a-z]+)\d?|%\w+)");
    std::map<QString, QString> values;
    QString node = rewritten(withChoicesMade(production.node), word, [&](const QRegularExpressionMatch& match) {
        if (!values.contains(match.captured()))
            values[match.captured()] = match.hasCaptured(1) ? valueOf(match.captured(1), depth + 1) : freshName();
        return values[match.captured()];
    });
    QStringList outputs{freshName()};
    if (node.contains(u'×')) {
        while (outputs.size() < node.section(u'×', 0, 0).toInt())
            outputs << freshName();
        node = node.section(u'×', 1);
    }
    nodes_ << outputs.join(", ") + " = " + withConstantsNamed(node);
    return outputs[static_cast<qsizetype>(below(outputs.size()))];
}

} // namespace fuselens::tests
