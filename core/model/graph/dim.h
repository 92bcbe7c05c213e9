#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fuselens {

/// An integer that may be known only at run time: a polynomial over symbols, such as `batch·seq` or `past + 1`.
/// Two Dims that compare equal are equal for every valid input. Unequal ones may still coincide.
class Dim {
public:
    Dim(std::int64_t value = 0) : constant_(value) {}

    /// A size that the model names. Equal names mean equal sizes. It is taken not to be 0.
    static Dim named(const std::string& name);
    /// A size that equals no other Dim.
    static Dim unknownSize(std::int64_t least = 0);
    /// Any integer, such as an element of a run-time tensor.
    static Dim unknownInteger();
    /// An unknown size that depends only on its arguments: the same arguments give the same Dim.
    static Dim sizeFrom(const std::string& function, const std::vector<Dim>& arguments, std::int64_t least = 0);

    /// a / b, where b divides a in a valid model. Times b, it is a again.
    static Dim wholeQuotient(const Dim& a, const Dim& b);

    /// The same integer, known to be `bound` or more, as it is after an operator that fails on less. What is computed
    /// from the result knows that too; other copies do not.
    Dim knownToReach(std::int64_t bound) const;
    /// The same symbol, without the assumption that it is not 0.
    Dim orZero() const;

    std::optional<std::int64_t> value() const { return terms_ ? std::nullopt : std::optional(constant_); }
    /// A number that it is never below.
    std::optional<std::int64_t> least() const;
    bool isAtLeast(std::int64_t bound) const { return least() >= bound; }
    /// How far from 0 it can be if no symbol is beyond `size`.
    double magnitudeAt(double size) const;
    /// The symbols in the formula, some more than once.
    std::vector<Dim> symbols() const;
    /// Whether it is computed from constants and tensor sizes alone.
    bool followsFromSizes() const;
    /// The formula, or "?" if it holds a symbol without a name.
    std::string text() const;
    /// The name, if this is just a named size.
    std::string name() const;
    std::uint64_t hash() const;
    /// The number, given one for each symbol by its id.
    std::int64_t evaluate(const std::function<std::int64_t(std::uint64_t)>& valueOf) const;

    bool operator==(const Dim& other) const {
        return constant_ == other.constant_ &&
               (terms_ == other.terms_ || (terms_ && other.terms_ && hasTermsOf(other)));
    }
    friend Dim operator+(const Dim& a, const Dim& b);
    friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }
    friend Dim operator*(const Dim& a, const Dim& b);
    /// Rounds toward zero, as integer Div does.
    friend Dim operator/(const Dim& a, const Dim& b);
    /// a / b, if b provably divides a.
    friend std::optional<Dim> exactQuotient(const Dim& a, const Dim& b);
    /// The smaller of two integers that are not negative.
    friend Dim smallerSize(const Dim& a, const Dim& b);
    /// The size that results from broadcasting, in a valid model.
    friend Dim broadcast(const Dim& a, const Dim& b);

    /// Whether two sizes that broadcast with each other are equal.
    friend bool coincide(const Dim& a, const Dim& b);

    struct Symbol;
    struct Term;

private:
    explicit Dim(Symbol symbol);
    explicit Dim(std::vector<Term> terms);
    std::vector<Term> allTerms() const;
    /// The same, mostly without a copy.
    std::shared_ptr<const std::vector<Term>> sharedTerms() const;
    bool hasTermsOf(const Dim& other) const;
    const Symbol* soleSymbol() const;
    /// A number, or a number times symbols of which no more is known.
    bool isPlainProduct() const;
    std::optional<std::int64_t> leastOfFormula() const;
    /// This times `factor`, if that undoes a whole quotient.
    std::optional<Dim> cancelQuotient(const Dim& factor) const;
    static Dim add(const Dim& a, const Dim& b);
    static Dim multiply(const Dim& a, const Dim& b);

    static constexpr std::int64_t unbounded = INT64_MIN;

    std::int64_t constant_ = 0;
    /// What is known beyond the formula. It has no part in equality.
    std::int64_t lowerBound_ = unbounded;
    std::shared_ptr<const std::vector<Term>> terms_;
};

using Shape = std::vector<Dim>;

Dim product(const Shape& dims);
/// Whether a tensor of this shape may have no elements.
bool mayBeEmpty(const Shape& shape);

/// "batch×seq×768", or "scalar".
std::string shapeText(const Shape& shape);

} // namespace fuselens
