#include "core/run/inputs/media.h"

#include "core/run/inputs/reader.h"
#include "core/run/runtime/protocol.h"

namespace fuselens {

Tensor MediaDecoder::decode(Request request, const std::filesystem::path& file, std::int64_t parameter) {
    // If anything below throws, the process is in the middle of a message, so it is killed with this pointer.
    std::unique_ptr<ChildProcess> child =
        child_ ? std::move(child_)
               : std::make_unique<ChildProcess>(std::vector<std::string>{libraryFolder() / "fuselens-media"});
    Channel channel(child->socket(), "its decoder", [this] { progress_("", 0, 0); });
    try {
        channel.write(static_cast<std::int64_t>(request));
        channel.write(file.native());
        channel.write(parameter);
        const std::string error = channel.readBytes();
        Tensor tensor = error.empty() ? readTensor(channel) : Tensor();
        child_ = std::move(child);
        if (!error.empty())
            throw UnreadableFile("{}", printable(error));
        return tensor;
    } catch (const Crash& crash) {
        throw UnreadableFile("{}", std::string(crash.what()));
    }
}

} // namespace fuselens
