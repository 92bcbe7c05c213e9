#include "core/model/graph/dim.h"

#include "core/base/hash.h"
#include "core/base/text.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>

namespace fuselens {

struct Dim::Symbol {
    /// A hash of what the symbol stands for, so that equal formulas meet without a table.
    std::uint64_t id = 0;
    std::string name;
    /// The lower bound: 0 for a size, 1 for a nonzero size, and none for an arbitrary integer.
    std::optional<int> minimum = 0;
    /// For min(x, a constant above 1): the hash of x.
    std::uint64_t cappedFrom = 0;
    /// For a broadcast: the hashes of the sizes that went into it.
    std::set<std::uint64_t> broadcastOf;
    /// For a whole quotient: the dividend and the divisor, and how deep such symbols are nested in them.
    std::vector<Dim> quotientOf;
    std::size_t depth = 0;
};

struct Dim::Term {
    std::int64_t factor = 1;
    std::vector<std::shared_ptr<const Symbol>> symbols;
};

namespace {

/// Formulas beyond this many terms, factors or broadcast sizes become one unknown, which keeps each step O(1).
constexpr std::size_t complexityLimit = 8;

constexpr auto idOf = [](const std::shared_ptr<const Dim::Symbol>& symbol) { return symbol->id; };

std::uint64_t hashOf(const std::string& function, const std::vector<Dim>& arguments) {
    std::uint64_t hash = std::hash<std::string>()(function);
    for (const Dim& argument : arguments)
        hash = mix(hash, argument.hash());
    return hash;
}

std::uint64_t freshId() {
    static std::atomic<std::uint64_t> count;
    return mix(0, ++count);
}

int minimumOf(std::int64_t least) {
    return least > 0 ? 1 : 0;
}

/// The lower bound of a size that is either a or b.
int minimumOfEither(const Dim& a, const Dim& b) {
    return a.isAtLeast(1) && b.isAtLeast(1) ? 1 : 0;
}

bool sameSymbols(const Dim::Term& a, const Dim::Term& b) {
    return std::ranges::equal(a.symbols, b.symbols, {}, idOf, idOf);
}

std::optional<Dim::Term> divide(const Dim::Term& a, const Dim::Term& b) {
    if (a.factor == INT64_MIN || a.factor % b.factor != 0 ||
        !std::ranges::includes(a.symbols, b.symbols, {}, idOf, idOf))
        return {};
    Dim::Term result{a.factor / b.factor, {}};
    std::ranges::set_difference(a.symbols, b.symbols, std::back_inserter(result.symbols), {}, idOf, idOf);
    return result;
}

} // namespace

Dim::Dim(Symbol symbol)
    : terms_(std::make_shared<std::vector<Term>>(1, Term{1, {std::make_shared<Symbol>(std::move(symbol))}})) {}

Dim::Dim(std::vector<Term> terms) {
    if (terms.size() == 1 && terms[0].factor != 0 && !terms[0].symbols.empty() &&
        terms[0].symbols.size() <= complexityLimit) {
        terms_ = std::make_shared<std::vector<Term>>(std::move(terms));
        return;
    }
    std::ranges::sort(terms, [](const Term& a, const Term& b) {
        return std::ranges::lexicographical_compare(a.symbols, b.symbols, {}, idOf, idOf);
    });
    std::vector<Term> merged;
    bool tooComplex = false;
    for (Term& term : terms) {
        tooComplex |= term.symbols.size() > complexityLimit;
        if (term.symbols.empty())
            tooComplex |= __builtin_add_overflow(constant_, term.factor, &constant_);
        else if (!merged.empty() && sameSymbols(merged.back(), term))
            tooComplex |= __builtin_add_overflow(merged.back().factor, term.factor, &merged.back().factor);
        else
            merged.push_back(std::move(term));
    }
    std::erase_if(merged, [](const Term& term) { return term.factor == 0; });
    if (tooComplex || merged.size() > complexityLimit)
        *this = unknownInteger();
    else if (!merged.empty())
        terms_ = std::make_shared<std::vector<Term>>(std::move(merged));
}

Dim Dim::named(const std::string& name) {
    return Dim(Symbol{.id = hashOf("named " + name, {}), .name = name, .minimum = 1});
}

Dim Dim::unknownSize(std::int64_t least) {
    return Dim(Symbol{.id = freshId(), .minimum = minimumOf(least)});
}

Dim Dim::unknownInteger() {
    return Dim(Symbol{.id = freshId(), .minimum = std::nullopt});
}

Dim Dim::sizeFrom(const std::string& function, const std::vector<Dim>& arguments, std::int64_t least) {
    return Dim(Symbol{.id = hashOf(function, arguments), .minimum = minimumOf(least)});
}

Dim Dim::wholeQuotient(const Dim& a, const Dim& b) {
    if (auto exact = exactQuotient(a, b))
        return *exact;
    Symbol symbol{.id = hashOf("quotient", {a, b}), .minimum = 0};
    for (const Dim* part : {&a, &b})
        for (const Dim& inner : part->symbols())
            symbol.depth = std::max(symbol.depth, inner.soleSymbol()->depth + 1);
    if (symbol.depth > complexityLimit)
        symbol.depth = 0;
    else
        symbol.quotientOf = {a, b};
    return Dim(std::move(symbol));
}

std::optional<Dim> Dim::cancelQuotient(const Dim& factor) const {
    const Symbol* symbol = soleSymbol();
    return symbol && !symbol->quotientOf.empty() && symbol->quotientOf[1] == factor
               ? std::optional(symbol->quotientOf[0])
               : std::nullopt;
}

Dim Dim::withLowerBound(std::int64_t bound) const {
    Dim result = *this;
    if (terms_ && !isAtLeast(bound))
        result.lowerBound_ = bound;
    return result;
}

Dim Dim::orZero() const {
    if (!soleSymbol())
        return *this;
    Symbol symbol = *soleSymbol();
    symbol.minimum = 0;
    return Dim(std::move(symbol));
}

std::vector<Dim::Term> Dim::allTerms() const {
    std::vector<Term> terms = terms_ ? *terms_ : std::vector<Term>();
    if (constant_ != 0)
        terms.push_back({constant_, {}});
    return terms;
}

std::shared_ptr<const std::vector<Dim::Term>> Dim::sharedTerms() const {
    return terms_ && constant_ == 0 ? terms_ : std::make_shared<const std::vector<Term>>(allTerms());
}

const Dim::Symbol* Dim::soleSymbol() const {
    if (!terms_ || constant_ != 0 || terms_->size() != 1)
        return nullptr;
    const Term& term = terms_->front();
    return term.factor == 1 && term.symbols.size() == 1 ? term.symbols.front().get() : nullptr;
}

bool Dim::isPlainProduct() const {
    return !terms_ || (constant_ == 0 && terms_->size() == 1 && lowerBound_ == unbounded);
}

std::optional<std::int64_t> Dim::leastOfFormula() const {
    std::int64_t least = constant_;
    for (const Term& term : *terms_) {
        const bool positive = std::ranges::all_of(term.symbols, [](const auto& s) { return s->minimum == 1; });
        if (term.factor < 0 || __builtin_add_overflow(least, positive ? term.factor : 0, &least))
            return {};
    }
    return followsFromSizes() ? std::optional(least) : std::nullopt;
}

std::optional<std::int64_t> Dim::least() const {
    if (!terms_)
        return constant_;
    return lowerBound_ == unbounded ? leastOfFormula() : lowerBound_;
}

double Dim::magnitudeAt(double size) const {
    double sum = 0;
    for (const Term& term : allTerms())
        sum += std::abs(static_cast<double>(term.factor)) * std::pow(size, term.symbols.size());
    return sum;
}

std::vector<Dim> Dim::symbols() const {
    std::vector<Dim> all;
    for (const Term& term : allTerms())
        for (const auto& symbol : term.symbols)
            all.push_back(Dim(*symbol));
    return all;
}

bool Dim::followsFromSizes() const {
    return !terms_ || std::ranges::all_of(*terms_, [](const Term& term) {
        return std::ranges::all_of(term.symbols, [](const auto& symbol) { return symbol->minimum.has_value(); });
    });
}

std::string Dim::text() const {
    if (!terms_)
        return std::to_string(constant_);
    std::string result;
    for (const Term& term : allTerms()) {
        std::vector<std::string> factors;
        for (const auto& symbol : term.symbols)
            factors.push_back(printable(symbol->name, 40));
        if (std::ranges::contains(factors, ""))
            return "?";
        std::ranges::sort(factors);
        if (factors.empty() || (term.factor != 1 && term.factor != -1))
            factors.insert(factors.begin(), std::to_string(term.factor).substr(term.factor < 0 ? 1 : 0));
        if (term.factor < 0 || !result.empty())
            result += term.factor < 0 ? '-' : '+';
        result += joined(factors, "·");
    }
    return result;
}

std::string Dim::name() const {
    return soleSymbol() ? soleSymbol()->name : "";
}

std::int64_t Dim::evaluate(const std::function<std::int64_t(std::uint64_t)>& valueOf) const {
    Dim sum = 0; // a Dim, since its arithmetic notices overflow
    for (const Term& term : allTerms())
        sum = sum + std::ranges::fold_left(term.symbols, Dim(term.factor), [&](const Dim& soFar, const auto& symbol) {
                  return soFar * valueOf(symbol->id);
              });
    return sum.value().value_or(INT64_MAX);
}

std::uint64_t Dim::hash() const {
    std::uint64_t hash = mix(1, constant_);
    if (terms_)
        for (const Term& term : *terms_) {
            hash = mix(hash, term.factor);
            for (const auto& symbol : term.symbols)
                hash = mix(hash, symbol->id);
        }
    return hash;
}

bool Dim::hasTermsOf(const Dim& other) const {
    return std::ranges::equal(*terms_, *other.terms_,
                              [](const Term& a, const Term& b) { return a.factor == b.factor && sameSymbols(a, b); });
}

Dim operator+(const Dim& a, const Dim& b) {
    const Dim sum = Dim::add(a, b);
    std::int64_t least = 0;
    const bool inherits = (a.lowerBound_ != Dim::unbounded || b.lowerBound_ != Dim::unbounded) && a.least() &&
                          b.least() && !__builtin_add_overflow(*a.least(), *b.least(), &least);
    return inherits ? sum.withLowerBound(least) : sum;
}

Dim operator*(const Dim& a, const Dim& b) {
    Dim product = Dim::multiply(a, b);
    // The formula alone says as much of a product of plain sizes.
    if (!product.terms_ ||
        (a.isPlainProduct() && b.isPlainProduct() && product.isPlainProduct() && product.followsFromSizes()))
        return product;
    std::int64_t least = 0;
    const bool inherits = a.isAtLeast(0) && b.isAtLeast(0) && !__builtin_mul_overflow(*a.least(), *b.least(), &least);
    return inherits ? product.withLowerBound(least) : product;
}

Dim Dim::add(const Dim& a, const Dim& b) {
    if (Dim sum = a; !b.terms_ && !__builtin_add_overflow(a.constant_, b.constant_, &sum.constant_)) {
        sum.lowerBound_ = unbounded;
        return sum;
    }
    auto terms = a.allTerms();
    terms.append_range(b.allTerms());
    return Dim(std::move(terms));
}

Dim Dim::multiply(const Dim& a, const Dim& b) {
    if (std::int64_t product = 0; !a.terms_ && !b.terms_ && !__builtin_mul_overflow(a.constant_, b.constant_, &product))
        return product;
    if (a == 1 || b == 1)
        return a == 1 ? b : a;
    if (auto dividend = b.terms_ ? a.cancelQuotient(b) : std::nullopt)
        return *dividend;
    if (!a.terms_ != !b.terms_ && a != 0 && b != 0) { // the commonest case, in which the terms keep their order
        Dim scaled = a.terms_ ? a : b;
        const std::int64_t factor = (a.terms_ ? b : a).constant_;
        const auto terms = std::make_shared<std::vector<Dim::Term>>(*scaled.terms_);
        bool overflows = __builtin_mul_overflow(scaled.constant_, factor, &scaled.constant_);
        for (Dim::Term& term : *terms)
            overflows |= __builtin_mul_overflow(term.factor, factor, &term.factor);
        scaled.terms_ = terms;
        scaled.lowerBound_ = unbounded;
        return overflows ? Dim::unknownInteger() : scaled;
    }
    std::vector<Dim::Term> terms;
    const auto lefts = a.sharedTerms();
    const auto rights = b.sharedTerms();
    for (const Dim::Term& left : *lefts)
        for (const Dim::Term& right : *rights) {
            Dim::Term& term = terms.emplace_back();
            term.symbols.reserve(left.symbols.size() + right.symbols.size());
            if (__builtin_mul_overflow(left.factor, right.factor, &term.factor))
                return Dim::unknownInteger();
            std::ranges::merge(left.symbols, right.symbols, std::back_inserter(term.symbols), {}, idOf, idOf);
        }
    return Dim(std::move(terms));
}

std::optional<Dim> exactQuotient(const Dim& a, const Dim& b) {
    if (b == 1 || (a == b && b != 0))
        return b == 1 ? a : 1;
    if (!a.terms_ && (b.terms_ ? a != 0 : b.constant_ > 0))
        return !b.terms_ && a.constant_ % b.constant_ == 0 ? std::optional<Dim>(a.constant_ / b.constant_)
                                                           : std::nullopt;
    if (b == 0)
        return {};
    const auto dividend = a.sharedTerms();
    const auto divisor = b.sharedTerms();
    std::vector<Dim::Term> parts;
    for (const Dim::Term& term : *dividend)
        if (auto part = divide(term, divisor->front()))
            parts.push_back(std::move(*part));
    if (divisor->size() == 1)
        return parts.size() == dividend->size() ? std::optional(Dim(std::move(parts))) : std::nullopt;
    if (Dim whole(parts); whole * b == a)
        return whole;
    for (const Dim::Term& part : parts)
        if (Dim single(std::vector{part}); single * b == a)
            return single;
    return {};
}

Dim operator/(const Dim& a, const Dim& b) {
    if (auto exact = exactQuotient(a, b))
        return a.isAtLeast(0) && b.isAtLeast(0) ? exact->withLowerBound(minimumOf(*a.least())) : *exact;
    if (a.value() && b.value() > 0)
        return *a.value() / *b.value();
    if (!a.isAtLeast(0) || !b.isAtLeast(0))
        return Dim(Dim::Symbol{.id = hashOf("/", {a, b}), .minimum = std::nullopt});
    return Dim::sizeFrom("/", {a, b}, b.value() > 0 ? *a.least() / *b.value() : 0);
}

Dim smallerSize(const Dim& a, const Dim& b) {
    if ((b - a).isAtLeast(0))
        return a;
    if ((a - b).isAtLeast(0))
        return b;
    if (a.value())
        return smallerSize(b, a);
    return Dim(Dim::Symbol{
        .id = hashOf("min", {a, b}), .minimum = minimumOfEither(a, b), .cappedFrom = b.value() > 1 ? a.hash() : 0});
}

Dim broadcast(const Dim& a, const Dim& b) {
    if (a == b || b == 1 || (a.value() && a != 1))
        return a;
    if (b.value() || a == 1)
        return b;
    const auto sourcesOf = [](const Dim& dim) {
        const Dim::Symbol* symbol = dim.soleSymbol();
        return symbol && !symbol->broadcastOf.empty() ? symbol->broadcastOf : std::set{dim.hash()};
    };
    // x and min(x, 512) broadcast only where they are equal. Position tables are sliced this way.
    const auto covers = [&](const Dim& wide, const Dim& other) {
        const auto sources = sourcesOf(wide);
        return std::ranges::includes(sources, sourcesOf(other)) ||
               (other.soleSymbol() && sources.contains(other.soleSymbol()->cappedFrom));
    };
    if (covers(a, b))
        return a;
    if (covers(b, a))
        return b;
    Dim::Symbol result{.id = hashOf("broadcast", {}), .minimum = minimumOfEither(a, b), .broadcastOf = sourcesOf(a)};
    result.broadcastOf.merge(sourcesOf(b));
    if (result.broadcastOf.size() > complexityLimit)
        return Dim::unknownSize(minimumOfEither(a, b));
    for (const std::uint64_t source : result.broadcastOf)
        result.id = mix(result.id, source);
    return Dim(std::move(result));
}

bool coincide(const Dim& a, const Dim& b) {
    const auto isCapped = [](const Dim& x, const Dim& y) {
        return x.soleSymbol() && x.soleSymbol()->cappedFrom == y.hash();
    };
    return a == b || isCapped(a, b) || isCapped(b, a);
}

Dim product(const Shape& dims) {
    return std::ranges::fold_left(dims, Dim(1), std::multiplies());
}

bool mayBeEmpty(const Shape& shape) {
    return !std::ranges::all_of(shape, [](const Dim& size) { return size.isAtLeast(1); });
}

std::string shapeText(const Shape& shape) {
    if (shape.empty())
        return "scalar";
    return joined(shape, "×", [](const Dim& dim) {
        const std::string text = dim.text();
        return text.find_first_of("+-") == std::string::npos ? text : "(" + text + ")";
    });
}

} // namespace fuselens
