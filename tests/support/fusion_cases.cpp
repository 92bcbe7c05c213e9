#include "tests/support/fusion_cases.h"

#include "tests/support/models.h"

#include <QRegularExpression>

#include <algorithm>
#include <array>
#include <cmath>

namespace fuselens::tests {
namespace {

/// Spells out each "weights(N)" as numbers that differ from each other.
std::string withWeights(QString text) {
    static const QRegularExpression placeholder(R"(weights\((\d+)\))");
    for (auto found = placeholder.match(text); found.hasMatch(); found = placeholder.match(text)) {
        QStringList numbers;
        for (int index = 0; index < found.captured(1).toInt(); ++index)
            numbers.append(QString::number(1 + std::sin(index) / 2, 'f', 3));
        text.replace(found.captured(), "{" + numbers.join(", ") + "}");
    }
    return text.toStdString();
}

FusionCases::Case caseOf(const QString& text, const std::string& graph) {
    QStringList lines = text.split('\n', Qt::SkipEmptyParts);
    FusionCases::Case result{lines.takeFirst(), graph, Target::cpu};
    std::string old;
    for (const QString& line : lines) {
        const QString word = line.simplified().section(' ', 0, 0);
        const QString rest = line.simplified().section(' ', 1);
        if (word == "target")
            result.target = rest.toStdString();
        else if (word == "replace")
            old = withWeights(rest);
        else if (word == "with")
            result.graph = replaced(result.graph, old, withWeights(rest));
        else if (word == "becomes")
            result.becomes = rest;
        else if (word == "has")
            result.attributes.append(rest);
        else if (word == "after")
            result.before = rest.toStdString();
        else if (word == "nodes")
            result.nodes = rest.toInt();
        else if (word == "stays")
            result.stays = true;
        else if (word == "reason")
            result.reason = rest;
        else
            throw std::logic_error("a case cannot say " + line.toStdString());
    }
    if (std::ranges::count(std::array{result.becomes.has_value(), result.reason.has_value(), result.stays}, true) != 1)
        throw std::logic_error("a case needs one of “becomes”, “reason” and “stays”: " + result.name.toStdString());
    return result;
}

} // namespace

FusionCases FusionCases::read(const std::string& fusion) {
    static const QRegularExpression comment("^ *#.*\n", QRegularExpression::MultilineOption);
    QStringList parts =
        qt(bytesOf(projectFile("tests/core/fuse/fusions/" + fusion + ".cases"))).remove(comment).split("\ncase ");
    FusionCases file{withWeights(parts.takeFirst().simplified())};
    for (const QString& part : parts)
        file.cases.push_back(caseOf(part, file.graph));
    return file;
}

} // namespace fuselens::tests
