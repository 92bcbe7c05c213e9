// fuselens-media answers the requests of media.h, with Qt's image plugins, libsndfile and soxr.
#include "core/run/inputs/media.h"
#include "core/run/runtime/protocol.h"

#include <QCoreApplication>
#include <QFile>
#include <QFileInfo>
#include <QImageReader>

#include <sndfile.h>
#include <soxr.h>

#include <numeric>
#include <ranges>

namespace fuselens {
namespace {

/// Qt fills in the rest of a JPEG file that is cut off, and only passes on libjpeg's warning.
bool isCutOff = false;

void noteWarning(QtMsgType /*type*/, const QMessageLogContext& /*context*/, const QString& text) {
    isCutOff |= text.contains("premature end", Qt::CaseInsensitive);
}

Tensor decodePicture(const InputFile& source, std::int64_t channels) {
    QFile file;
    if (!file.open(source.descriptor(), QIODevice::ReadOnly))
        throw Error("{}", file.errorString().toStdString());
    QImageReader reader(&file);
    reader.setAutoTransform(true);
    isCutOff = false;
    // Dropping the alpha channel afterwards keeps the colours as they are stored, as Pillow does.
    const QImage image = reader.read().convertToFormat(QImage::Format_RGBA8888);
    if (reader.error() == QImageReader::UnsupportedFormatError)
        throw Error("it is no JPEG, PNG, WebP, GIF, BMP or PPM picture");
    if (image.isNull() || isCutOff)
        throw Error("it is damaged or cut off, or has more than 250 million pixels");
    const std::int64_t area = std::int64_t{image.height()} * image.width();
    std::string planes(channels * area, '\0');
    const uchar* pixel = image.constBits();
    for (std::int64_t index = 0; index < area; ++index, pixel += 4)
        if (channels == 1) // the luma of ITU-R 601
            planes[index] = static_cast<char>((299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000);
        else
            for (std::int64_t channel = 0; channel < channels; ++channel)
                planes[channel * area + index] = static_cast<char>(pixel[channel]);
    return {ElementType::UInt8, {channels, image.height(), image.width()}, std::move(planes)};
}

Tensor decodeSound(const InputFile& source, std::int64_t rate) {
    constexpr double mostSeconds = 3600;
    SF_INFO info{};
    const std::unique_ptr<SNDFILE, decltype(&sf_close)> file(sf_open_fd(source.descriptor(), SFM_READ, &info, SF_FALSE),
                                                             sf_close);
    if (!file)
        throw Error("it is no WAV, FLAC, Ogg, MP3 or AIFF sound, or it is damaged");
    std::vector<float> mono;
    constexpr sf_count_t block = 1 << 14;
    std::vector<float> frames(block * info.channels);
    for (sf_count_t count = 0; (count = sf_readf_float(file.get(), frames.data(), block)) > 0;) {
        for (const auto frame : frames | std::views::chunk(info.channels) | std::views::take(count))
            mono.push_back(std::reduce(frame.begin(), frame.end()) / static_cast<float>(info.channels));
        if (static_cast<double>(mono.size()) > mostSeconds * info.samplerate)
            throw Error("it is longer than an hour");
    }
    if (info.samplerate != rate) {
        std::vector<float> resampled(mono.size() * rate / info.samplerate + 1);
        std::size_t count = 0;
        const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
        if (const soxr_error_t error =
                soxr_oneshot(info.samplerate, static_cast<double>(rate), 1, mono.data(), mono.size(), nullptr,
                             resampled.data(), resampled.size(), &count, nullptr, &quality, nullptr))
            throw Error("it cannot be resampled: {}", std::string(error));
        resampled.resize(count);
        mono = std::move(resampled);
    }
    if (mono.empty())
        throw Error("it holds no sound");
    return {ElementType::Float32,
            {std::ssize(mono)},
            std::string(reinterpret_cast<const char*>(mono.data()), mono.size() * sizeof(float))};
}

void answer(Channel& channel) {
    const auto request = static_cast<MediaDecoder::Request>(channel.readNumber());
    const std::string path = channel.readBytes();
    const std::int64_t parameter = channel.readNumber();
    Tensor tensor;
    try {
        const InputFile file(path);
        if (file.size() == 0)
            throw Error("it is empty");
        tensor = (request == MediaDecoder::Request::Picture ? decodePicture : decodeSound)(file, parameter);
    } catch (const std::exception& failure) {
        channel.write(failure.what());
        return;
    }
    channel.write("");
    writeTensor(channel, tensor);
}

} // namespace
} // namespace fuselens

int main(int argc, char** argv) try {
    using namespace fuselens;
    exitWithParent();
    keepFreedMemory();
    qunsetenv("QT_PLUGIN_PATH"); // PyQt and OpenCV point it at the plugins of another Qt
    const QCoreApplication application(argc, argv);
    if (const QString bundled = QCoreApplication::applicationDirPath() + "/qt6/plugins"; QFileInfo::exists(bundled))
        QCoreApplication::setLibraryPaths({bundled});
    qInstallMessageHandler(noteWarning);
    QImageReader::setAllocationLimit(1000); // in MB
    for (Channel channel(0, "Fuselens");;)
        answer(channel);
} catch (const std::exception&) {
    return 0; // the socket has been closed
}
