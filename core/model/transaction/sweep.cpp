// The part of Transaction that drops unused weights, functions and opset imports, and merges equal weights.
#include "core/model/graph/description.h"
#include "core/model/graph/order.h"
#include "core/model/graph/source.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

constexpr std::int64_t sampleBytes = 256;

std::set<GraphId> reachedRoots(const Model& model) {
    std::multimap<GraphId, GraphId> calls;
    for (const NodeId id : model.nodes())
        if (const GraphId function = model.calledBy(model[id]))
            calls.emplace(model.rootOf(model[id].graph), function);
    std::set reached{Model::mainGraph};
    for (std::vector open{Model::mainGraph}; !open.empty();) {
        auto [call, end] = calls.equal_range(open.back());
        for (open.pop_back(); call != end; ++call)
            if (reached.insert(call->second).second)
                open.push_back(call->second);
    }
    return reached;
}

/// Calls `take` with each chunk of the tensor's bytes. Stops and returns false as soon as `take` does.
template <typename Take>
bool allChunks(const Tensor& tensor, const Take& take) {
    const auto* span = std::get_if<FileSpan>(&tensor.data);
    const std::uint64_t size = tensor.byteCount();
    const std::uint64_t step = span ? span->file->chunkSize() : size;
    for (std::uint64_t offset = 0; offset < size; offset += step)
        if (!take(offset, tensor.bytes(offset, std::min(step, size - offset))))
            return false;
    return true;
}

/// Splits each group by key, and keeps the parts that have at least two members.
template <typename Key>
std::vector<std::vector<ValueId>> splitBy(const std::vector<std::vector<ValueId>>& groups, const Key& keyOf) {
    std::vector<std::vector<ValueId>> parts;
    for (const std::vector<ValueId>& group : groups) {
        std::map<std::string, std::vector<ValueId>> byKey;
        for (const ValueId id : group)
            byKey[keyOf(id)].push_back(id);
        for (std::vector<ValueId>& part : byKey | std::views::values)
            if (part.size() > 1)
                parts.push_back(std::move(part));
    }
    return parts;
}

/// Groups of weights that are probably equal. Few weights are read beyond their first bytes.
std::vector<std::vector<ValueId>> likelyDuplicates(const Model& model, const Progress& progress) {
    using description::append;
    std::vector<std::vector<ValueId>> groups(1);
    for (const ValueId id : model.values())
        if (const Value& value = model[id]; value.isStoredConstant() && value.outputCount == 0 &&
                                            value.stored->count() > Facts::elementLimit && value.stored->isReadable())
            groups.front().push_back(id);
    groups = splitBy(groups, [&](ValueId id) {
        std::string key;
        append(key, model[id].graph);
        append(key, model[id].stored->type);
        append(key, model[id].stored->dims);
        return key;
    });
    groups = splitBy(groups, [&](ValueId id) {
        progress("Comparing weights", 0, 0);
        return model[id].stored->bytes(0, std::min(sampleBytes, model[id].stored->byteCount()));
    });
    return splitBy(groups, [&](ValueId id) {
        std::uint64_t sum = 0; // a checksum that does not depend on the chunk size
        allChunks(*model[id].stored, [&](std::uint64_t offset, const std::string& chunk) {
            progress("Comparing weights", 0, 0);
            for (const unsigned char byte : chunk)
                sum += byte * ++offset;
            return true;
        });
        return std::to_string(sum);
    });
}

} // namespace

void Transaction::dropFunctions(Dropped& dropped) {
    const std::set<GraphId> reached = reachedRoots(draft_);
    const auto isDead = [&](GraphId graph) { return !reached.contains(draft_.rootOf(graph)); };
    const std::size_t before = dropped.functions;
    for (const GraphId id : draft_.graphs())
        if (draft_[id].kind == Graph::Kind::Function && draft_.has(id) && isDead(id)) {
            draft_.remove(id);
            ++dropped.functions;
        }
    if (dropped.functions == before)
        return;
    for (const NodeId id : draft_.nodes())
        if (isDead(draft_[id].graph))
            draft_.remove(id);
    for (const ValueId id : draft_.values())
        if (isDead(draft_[id].graph))
            draft_.edit(id).removed = true;
    isAllStale_ = true; // their calls no longer limit the facts of other functions
}

void Transaction::mergeEqualWeights(Dropped& dropped, const Progress& progress) {
    for (const std::vector<ValueId>& group : likelyDuplicates(draft_, progress))
        for (const ValueId kept = group.front(); const ValueId copy : group | std::views::drop(1)) {
            const TensorPtr weights = draft_[copy].stored;
            if (!allChunks(*weights, [&](std::uint64_t offset, const std::string& chunk) {
                    progress("Comparing weights", 0, 0);
                    return chunk == draft_[kept].stored->bytes(offset, chunk.size());
                }))
                continue;
            for (const Use use : std::vector(draft_.usesOf(copy))) {
                draft_.setInput(use, kept);
                placeBefore(draft_, kept, use.node);
            }
            if (const NodeId constant = draft_[copy].producer)
                removeNode(constant);
            dropIfUnread(copy);
            ++dropped.equalWeights;
            dropped.bytes += weights->byteCount();
        }
}

Dropped Transaction::sweep(const Progress& progress) {
    if (draft_.source().refersToGraphElsewhere)
        return {};
    Dropped dropped = dropUnusedDomains();
    for (const ValueId id : draft_.values())
        if (const TensorPtr weights = draft_[id].stored; draft_[id].isStoredConstant() && !draft_.isRead(id)) {
            if (const NodeId constant = draft_[id].producer)
                removeNode(constant);
            dropIfUnread(id);
            ++dropped.unreadWeights;
            dropped.bytes += weights->byteCount();
        }
    mergeEqualWeights(dropped, progress);
    return dropped;
}

Dropped Transaction::dropUnusedDomains() {
    Dropped dropped;
    if (draft_.source().refersToGraphElsewhere)
        return dropped;
    dropFunctions(dropped);
    std::set<std::string> unused(std::from_range, draft_.source().imports);
    for (const std::string& domain : draft_.droppedImports())
        unused.erase(domain);
    for (const NodeId id : draft_.nodes())
        unused.erase(draft_[id].domain);
    for (const std::string& domain : unused)
        draft_.dropImport(domain);
    dropped.imports = unused.size();
    return dropped;
}

} // namespace fuselens
