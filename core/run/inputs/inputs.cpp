#include "core/run/inputs/inputs.h"

#include "core/model/graph/source.h"
#include "core/run/inputs/arrays.h"
#include "core/run/inputs/input_files.h"
#include "core/run/inputs/reader.h"

#include <algorithm>

namespace fuselens {
namespace {

struct Medium {
    const char* noun;
    std::vector<ValueId> (*inputsIn)(const Model&);
    std::unique_ptr<SampleReader> (*reader)(const SampleReader::Context&);
};

const std::map<FileOfInputs::Kind, Medium> media{
    {FileOfInputs::Kind::Picture, {"pictures", inputsForPictures, pictureReader}},
    {FileOfInputs::Kind::Text, {"text", inputsForText, textReader}},
    {FileOfInputs::Kind::Sound, {"sound", inputsForSound, soundReader}}};

/// The input that a file is for: the one that the user has named, or else the only one that could take it.
const Value& inputFor(const FileOfInputs& file, const Medium& medium, const Model& model) {
    std::vector<ValueId> ids = medium.inputsIn(model);
    std::erase_if(ids, [&](ValueId id) { return !file.input.empty() && model[id].name != file.input; });
    if (ids.empty())
        throw Error("{} takes {}", file.input.empty() ? "no input of the model" : "no input " + quote(file.input),
                    medium.noun);
    if (ids.size() > 1)
        throw Error("the inputs {} could each take {}. Say which, as in {}={}",
                    joined(ids, ", ", [&](ValueId id) { return quote(model[id].name); }), medium.noun,
                    printable(model[ids.front()].name), printable(file.path.filename().string()));
    return model[ids.front()];
}

/// Stacks the samples' tensors for one input along their first axis, and repeats the last until there are `count`.
TensorPtr stackedRows(std::span<const Sample> samples, const std::string& input, std::size_t count) {
    std::vector<TensorPtr> rows;
    for (const Sample& sample : samples)
        rows.push_back(sample.feed.at(input));
    rows.resize(count, rows.back());
    Integers dims = rows.front()->dims;
    dims.front() = static_cast<std::int64_t>(count);
    return Tensor::computed(rows.front()->type, dims, {},
                            [rows] { return joined(rows, "", [](const TensorPtr& row) { return row->bytes(); }); });
}

/// Gathers the sets. Tensors without a name make sets of their own, and those with a name join every set.
class InputCollector {
public:
    InputCollector(const InputOptions& options, const Model& model) : options_(options), model_(model) {
        std::vector models{model.source().path};
        if (!options.otherModel.empty())
            models.push_back(options.otherModel);
        result_.publisher = Publisher(models, options.preprocess);
    }

    Inputs collect() && {
        std::vector<FileOfInputs> files;
        for (const std::string& spec : options_.specs)
            files.append_range(filesOf(spec, model_));
        for (const auto [index, file] : std::views::enumerate(files)) {
            options_.progress("Reading the inputs", index, files.size());
            if (media.contains(file.kind))
                withFileInErrors("use", file.folder.empty() ? file.path : file.folder, [&] { readSamples(file); });
            else if (ownSets_.size() < options_.enough)
                readArrays(file);
        }
        // A model that takes two kinds, as CLIP does, gets its pictures and its text side by side.
        Columns unnamed;
        for (auto& [key, source] : sources_) {
            if (source.samples.empty())
                throw fileError("read", source.firstFailure.file, source.firstFailure.cause);
            result_.preparations.push_back(source.reader->description(source.samples.size()));
            (key.second.empty() ? unnamed : named_)[source.input->name].append_range(batchesOf(source));
        }
        if (!unnamed.empty())
            ownSets_.append_range(sideBySide({}, unnamed));
        for (const Feed& set : ownSets_.empty() && !named_.empty() ? std::vector<Feed>(1) : ownSets_)
            result_.sets.append_range(sideBySide(set, named_));
        return std::move(result_);
    }

private:
    /// For each input, its tensors in turn, with those that follow from them.
    using Columns = std::map<std::string, std::vector<Feed>>;

    /// All files of one kind for one input.
    struct SampleSource {
        const Value* input = nullptr;
        std::unique_ptr<SampleReader> reader;
        std::vector<Sample> samples;
        Inputs::Unreadable firstFailure;
    };

    static std::string nameOf(const FileOfInputs& file) {
        const bool isInFolder = !file.folder.empty() && file.folder != file.path;
        return isInFolder ? file.path.lexically_relative(file.folder) : file.path.filename();
    }

    /// The k-th set has `common` and the k-th entry of each column. A shorter column repeats its last entry.
    static std::vector<Feed> sideBySide(const Feed& common, const Columns& columns) {
        std::size_t count = 1;
        for (const std::vector<Feed>& column : std::views::values(columns))
            count = std::max(count, column.size());
        std::vector<Feed> sets(count, common);
        for (const auto& [name, column] : columns)
            for (std::size_t index = 0; index < count; ++index) {
                const Feed& entry = column[std::min(index, column.size() - 1)];
                sets[index][name] = entry.at(name);
                sets[index].insert(entry.begin(), entry.end());
            }
        return sets;
    }

    void noteOrigins(const FileOfInputs& file, const std::vector<Feed>& sets) {
        for (const auto [index, set] : std::views::enumerate(sets))
            for (const TensorPtr& tensor : std::views::values(set))
                if (sets.size() == 1)
                    result_.origins[tensor] = {{nameOf(file)}};
                else if (!std::ranges::contains(std::views::values(sets[index == 0 ? 1 : 0]), tensor))
                    result_.origins[tensor] = {{formatted("{}, sample {}", nameOf(file), index + 1)}};
    }

    void readArrays(const FileOfInputs& file) {
        std::vector<Feed> sets;
        if (file.kind == FileOfInputs::Kind::TestData) {
            sets = {arrays_.readTestData(file.path)};
        } else if (file.kind == FileOfInputs::Kind::Archive) {
            sets = arrays_.readArchive(file.path);
        } else {
            const std::vector<std::string> names =
                file.input.empty() ? requiredInputsOf(model_) : std::vector{file.input};
            if (names.size() != 1)
                throw fileError("use", file.path,
                                formatted("the model takes {}, so name the one that it is for, as in NAME={}",
                                          counted(names.size(), "input"), printable(nameOf(file))));
            for (const TensorPtr& tensor : arrays_.readArray(file.path, names.front()))
                sets.push_back({{names.front(), tensor}});
        }
        // A single tensor with a name is in every set, so it tells none from another.
        if (file.input.empty() || sets.size() > 1)
            noteOrigins(file, sets);
        (file.input.empty() ? ownSets_ : named_[file.input]).append_range(sets);
    }

    void readSamples(const FileOfInputs& file) {
        SampleSource& source = sources_[{file.kind, file.input}];
        if (!source.reader) {
            const Medium& medium = media.at(file.kind);
            source.input = &inputFor(file, medium, model_);
            source.reader = medium.reader({model_, *source.input, result_.publisher, options_, spool_});
        }
        if (source.samples.size() >= options_.enough)
            return;
        try {
            for (Sample& sample : source.reader->read(file.path)) {
                sample.origin.name.insert(0, nameOf(file));
                source.samples.push_back(std::move(sample));
            }
        } catch (const UnreadableFile& failure) {
            result_.unreadable.emplace_back(file.path, failure.what());
            if (source.firstFailure.cause.empty())
                source.firstFailure = result_.unreadable.back();
        }
    }

    /// Each sample is a set, unless the model has a fixed batch size. Then samples of one shape fill a batch.
    std::vector<Feed> batchesOf(const SampleSource& source) {
        const std::string& name = source.input->name;
        const Integers& one = source.samples.front().feed.at(name)->dims;
        const bool hasBatch = one.size() > 1 && one.front() == 1 && source.input->facts.shape;
        const std::size_t size = hasBatch ? std::max(source.input->facts.shape->front().value().value_or(1), 1Z) : 1;
        const auto areAlike = [&](const Sample& a, const Sample& b) {
            return a.feed.at(name)->dims == b.feed.at(name)->dims;
        };
        std::vector<Feed> sets;
        for (const auto alike : source.samples | std::views::chunk_by(areAlike))
            for (const auto batch : alike | std::views::chunk(size)) {
                Feed& set = sets.emplace_back(batch.front().feed);
                for (auto& [input, tensor] : set)
                    if (size > 1 && tensor->dims.size() > 1)
                        tensor = stackedRows(batch, input, size);
                std::vector<SampleOrigin>& origins = result_.origins[set.at(name)];
                origins.assign_range(batch | std::views::transform(&Sample::origin));
                origins.resize(size, origins.back());
            }
        return sets;
    }

    const InputOptions& options_;
    const Model& model_;
    Inputs result_;
    Spool spool_;
    ArrayReader arrays_{model_, spool_};
    /// By the kind, and by the input that the user has named.
    std::map<std::pair<FileOfInputs::Kind, std::string>, SampleSource> sources_;
    std::vector<Feed> ownSets_;
    Columns named_;
};

} // namespace

std::shared_ptr<const Inputs> Inputs::read(const InputOptions& options, const Model& model) {
    return std::make_shared<Inputs>(InputCollector(options, model).collect());
}

std::span<const SampleOrigin> Inputs::originsOf(const Feed& set) const {
    for (const TensorPtr& tensor : std::views::values(set))
        if (const auto found = origins.find(tensor); found != origins.end())
            return found->second;
    return {};
}

std::string Inputs::summary() const {
    constexpr std::size_t listed = 5;
    std::string text = joined(preparations, "", [](const std::string& one) { return "Inputs: " + one + "\n"; });
    if (!unreadable.empty())
        text += formatted("{} could not be read:\n", counted(unreadable.size(), "file"));
    for (const auto& [file, cause] : unreadable | std::views::take(listed))
        text += formatted("  {}: {}\n", printable(file.string(), 1000), cause);
    if (unreadable.size() > listed)
        text += formatted("  … and {} more\n", unreadable.size() - listed);
    return text;
}

} // namespace fuselens
