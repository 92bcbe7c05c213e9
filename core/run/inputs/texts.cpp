// Prepares text for a model. Each line is a sample, but a decoder reads running text, which is cut into pieces.
#include "core/base/json.h"
#include "core/run/inputs/reader.h"
#include "core/run/inputs/tokenizer.h"
#include "core/run/samples/decoder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <utf8.h>

#include <algorithm>

namespace fuselens {
namespace {

constexpr std::int64_t tokensInPiece = 256;
/// Of one file. That is 8,192 tokens, which pins the share of first choices down to about a percent.
constexpr std::size_t mostPieces = 32;
constexpr std::size_t samplesWithTokens = 8;

/// The file's text, without a byte order mark and with Unix line ends.
std::string textInFile(const std::filesystem::path& path) try {
    constexpr std::uint64_t largest = 1 << 26;
    const InputFile file(path);
    if (file.size() > largest)
        throw Error("it is larger than {}", byteSize(largest));
    const std::string bytes = file.read(0, file.size());
    if (!utf8::is_valid(bytes) || bytes.contains('\0'))
        throw Error("it is not in UTF-8; save it with that encoding");
    std::string text = absl::StrReplaceAll(absl::StripPrefix(bytes, "\xEF\xBB\xBF"), {{"\r\n", "\n"}, {"\r", "\n"}});
    if (absl::StripAsciiWhitespace(text).empty())
        throw Error("it holds no text");
    return text;
} catch (const Error& failure) {
    throw UnreadableFile("{}", std::string(failure.what()));
}

std::filesystem::path tokenizerFileOf(const Publisher& publisher) {
    if (const auto file = publisher.settings({"tokenizer.json"}))
        return *file;
    throw publisher.noSettings("text becomes", "tokenizer.json", "");
}

class TextReader final : public SampleReader {
public:
    explicit TextReader(const Context& context) : SampleReader(context) {
        lower(limit_, tokens_.mostTokens());
        lower(limit_, isRunningText_ ? tokensInPiece : tokenizer_.ownLimit);
        for (const auto& [file, key] : {std::pair{"tokenizer_config.json", "model_max_length"},
                                        {"config.json", "max_position_embeddings"},
                                        {"config.json", "n_positions"}})
            if (const Json length = context.publisher.entry(file, key); length.is_number() && length < 1e9)
                lower(limit_, length);
        limit_ = fixedLength_ > 0 ? fixedLength_ : limit_;
        const Json padding = context.publisher.entry("config.json", "pad_token_id");
        padding_ = tokenizer_.padding.value_or(padding.is_number_unsigned() ? padding.get<std::int64_t>() : 0);
    }

    std::vector<Sample> read(const std::filesystem::path& file) override {
        const std::string text = textInFile(file);
        return isRunningText_ ? piecesOf(text) : linesOf(text);
    }

    std::string description(std::size_t count) const override {
        const std::string source = printable(file_.string(), 1000);
        if (!isRunningText_)
            return formatted("{} of text, as {} says{}", counted(count, "line"), source,
                             limit_ > 0 ? formatted(", cut to {} tokens", limit_) : "");
        return formatted("{} of running text with up to {} tokens, as {} says{}", counted(count, "piece"), limit_,
                         source, allPieces_ > count ? formatted(", spread over all {} pieces", allPieces_) : "");
    }

private:
    /// 0 stands for no limit.
    static void lower(std::int64_t& limit, std::int64_t other) {
        if (other > 0 && (limit == 0 || other < limit))
            limit = other;
    }

    bool isDecoder() const {
        const std::string classes = context_.publisher.entry("config.json", "architectures").dump();
        return Decoder::of(context_.model) || mentions(classes, {"causallm", "lmheadmodel"});
    }

    Sample sampleOf(const Integers& ids, SampleOrigin origin) {
        if (const std::int64_t highest = std::ranges::max(ids); highest >= tokens_.vocabulary())
            throw Error("{} gives the id {}, and the model knows only {} tokens, so it is not the model's tokenizer",
                        printable(file_.string(), 1000), highest, tokens_.vocabulary());
        if (++count_ <= samplesWithTokens)
            origin.tokens = tokenizer_.tokens(ids);
        Feed feed = tokens_.feed(ids, {.length = fixedLength_, .padding = padding_});
        for (TensorPtr& tensor : std::views::values(feed))
            tensor = spooled(*tensor, context_.spool);
        return {std::move(feed), std::move(origin)};
    }

    std::vector<Sample> linesOf(const std::string& text) {
        std::vector<std::string> lines;
        std::vector<std::size_t> numbers;
        for (std::size_t number = 0; const std::string_view line : absl::StrSplit(text, '\n'))
            if (++number; !absl::StripAsciiWhitespace(line).empty() && lines.size() < context_.options.enough) {
                lines.emplace_back(line);
                numbers.push_back(number);
            }
        std::vector<Sample> samples;
        for (const auto [line, number, ids] : std::views::zip(lines, numbers, tokenizer_.encode(lines, limit_)))
            if (!ids.empty())
                samples.push_back(sampleOf(ids, {formatted(", line {}", number), line}));
        if (samples.empty())
            throw UnreadableFile("it holds no tokens");
        return samples;
    }

    std::vector<Sample> piecesOf(const std::string& text) {
        const std::vector<Integers> encoded = tokenizer_.encode({text, ""}, 0);
        const Integers& ids = encoded.front();
        // What the tokenizer puts in front of every text, such as a BOS token, goes in front of each piece.
        const Integers start(ids.begin(), std::ranges::mismatch(ids, encoded.back()).in1);
        const auto pieces =
            ids | std::views::drop(start.size()) | std::views::chunk(std::max(limit_ - std::ssize(start), 1Z));
        const std::size_t taken = std::min(pieces.size(), mostPieces);
        if (taken == 0)
            throw UnreadableFile("it holds no tokens");
        allPieces_ += pieces.size();
        std::vector<Sample> samples;
        for (std::size_t index = 0; index < std::min(taken, context_.options.enough); ++index) {
            const std::size_t place = index * pieces.size() / taken;
            Integers piece = start;
            piece.append_range(pieces[place]);
            samples.push_back(sampleOf(piece, {formatted(", piece {}", place + 1), tokenizer_.decode(piece)}));
        }
        return samples;
    }

    const std::filesystem::path file_ = tokenizerFileOf(context_.publisher);
    Tokenizer tokenizer_{file_, context_.options.progress};
    const TokenInputs tokens_{context_.model, context_.input.name};
    const bool isRunningText_ = isDecoder();
    /// The length of every sample, and the most tokens in one. Each is 0 if there is none.
    const std::int64_t fixedLength_ = sizeOfAxis(context_.input.facts.shape->size() - 1, context_.options.dims);
    std::int64_t limit_ = 0;
    std::int64_t padding_ = 0;
    std::size_t count_ = 0;
    std::size_t allPieces_ = 0;
};

} // namespace

std::vector<ValueId> inputsForText(const Model& model) {
    return TokenInputs::candidatesIn(model);
}

std::unique_ptr<SampleReader> textReader(const SampleReader::Context& context) {
    return std::make_unique<TextReader>(context);
}

} // namespace fuselens
