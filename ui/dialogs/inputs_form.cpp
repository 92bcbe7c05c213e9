#include "ui/dialogs/inputs_form.h"

#include "ui/canvas/icons.h"
#include "ui/canvas/sample_picture.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/dialogs.h"

#include <QAction>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QProcess>
#include <QUrl>

namespace fuselens::ui {
namespace {

constexpr std::size_t samplesInPreview = 4;
constexpr auto inputFilter =
    "Inputs (*.jpg *.jpeg *.png *.webp *.bmp *.txt *.wav *.flac *.ogg *.opus *.mp3 *.npz *.npy)";

/// "input_ids 1×12, attention_mask 1×12".
QString shapesIn(const Feed& set) {
    constexpr std::size_t shown = 3;
    const auto entry = [](const auto& input) {
        return formatted("{} {}", printable(input.first, 40), shapeText(Shape(std::from_range, input.second->dims)));
    };
    return escaped(joined(set | std::views::take(shown), ", ", entry) + (set.size() > shown ? ", …" : ""));
}

QString previewOf(const Inputs& inputs) {
    QString pictures;
    QString lines;
    std::size_t count = 0;
    for (const Feed& set : inputs.sets)
        for (const SampleOrigin& origin : inputs.originsOf(set))
            if (++count > samplesInPreview)
                break;
            else if (origin.picture || origin.sound)
                pictures += "<td align=center>" + samplePicture(origin, 84) + "<br><small>" +
                            escaped(printable(origin.name, 18)) + "</small></td>";
            else if (!origin.tokens.empty())
                lines += "<tr><td><tt>" + escaped(printable(joined(origin.tokens, " "), 140)) + "</tt></td></tr>";
    QString html = "<table cellpadding=4><tr>" + pictures + "</tr></table><table cellspacing=3>" + lines + "</table>";
    html += "<p>The first set has " + shapesIn(inputs.sets.front()) + ".";
    if (!inputs.summary().empty())
        html += "<br>" + escaped(inputs.summary()).trimmed().replace("Inputs: ", "The first ").replace('\n', "<br>");
    return html + "</p>";
}

} // namespace

QWidget* formLabel(const QString& text) {
    constexpr int width = 220;
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(label->fontMetrics().elidedText(text, Qt::ElideMiddle, width));
    label->setToolTip(tooltip(text));
    label->setFixedWidth(width);
    return label;
}

QLineEdit* addFileRow(QFormLayout& form, const QString& label, const QString& placeholder, const QString& filter) {
    auto* path = new QLineEdit;
    path->setAccessibleName(label);
    path->setPlaceholderText(placeholder);
    path->setAcceptDrops(false); // it would insert a URL
    QObject::connect(path->addAction(iconNamed("file"), QLineEdit::TrailingPosition), &QAction::triggered, path, [=] {
        askFileToOpen(path, label, {}, filter,
                      [path](const std::filesystem::path& file) { path->setText(qt(file.string())); });
    });
    form.addRow(formLabel(label), path);
    return path;
}

QStringList droppedFiles(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile())
            files.append(url.toLocalFile());
    return files;
}

InputsForm::InputsForm(Model model, const InputOptions& chosen)
    : model_(std::move(model)), context_{.dims = chosen.dims}, form_(new QFormLayout(this)), files_(addFilesRow()),
      preprocess_(addPreprocessRow()), preview_(new QLabel) {
    form_->setContentsMargins({});
    preview_->setAccessibleName("First samples");
    preview_->setTextFormat(Qt::RichText);
    preview_->setWordWrap(true);
    preview_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    preview_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    form_->addRow(preview_);
    form_->setRowVisible(preview_, false);
    for (const ValueId id : model_[Model::mainGraph].inputs)
        if (const Value& input = model_[id]; !input.stored && !cacheAxisOf(input)) // a cache has dozens of inputs
            named_[input.name] = addFileRow(*form_, "Input " + plain(input.name), plain(input.facts.text()),
                                            "Tensors (*.npy *.pb);;" + QString(inputFilter));

    pause_.setSingleShot(true);
    pause_.setInterval(250);
    connect(&pause_, &QTimer::timeout, this, &InputsForm::startPreview);
    for (const QLineEdit* row : findChildren<QLineEdit*>())
        connect(row, &QLineEdit::textChanged, &pause_, qOverload<>(&QTimer::start));
    connect(&worker_, &Worker::failed, this, [this](const QString& message) {
        preview_->setText(message.toHtmlEscaped().replace("--preprocess", "Preparation"));
        form_->setRowVisible(preview_, true);
    });

    QStringList files;
    for (const std::string& spec : chosen.specs) {
        const auto row =
            std::ranges::find_if(named_, [&](const auto& input) { return spec.starts_with(input.first + "="); });
        if (row == named_.end())
            files.append(qt(spec));
        else
            row->second->setText(qt(spec.substr(row->first.size() + 1)));
    }
    setFiles(files);
    preprocess_->setEditText(qt(chosen.preprocess));
}

QLineEdit* InputsForm::addFilesRow() {
    QLineEdit* row = addFileRow(*form_, "Inputs", "generated; or drop pictures, text, sound or arrays", inputFilter);
    QAction* browse = row->addAction(iconNamed("open"), QLineEdit::TrailingPosition);
    browse->setToolTip("Choose a folder");
    connect(browse, &QAction::triggered, this, [=, this] {
        askFolder(this, "A folder of inputs", [row](const auto& folder) { row->setText(qt(folder.string())); });
    });
    return row;
}

QComboBox* InputsForm::addPreprocessRow() {
    auto* box = new QComboBox;
    box->setAccessibleName("Preparation");
    box->setEditable(true);
    box->addItem("");
    for (const std::string_view preset : picturePresets)
        box->addItem(qt(preset));
    box->setToolTip(tooltip("imagenet: the usual resize, crop, mean and deviation\nunit: RGB from 0 to 1\n"
                            "bytes: RGB from 0 to 255\nOr the path of a preprocessor_config.json or tokenizer.json"));
    QLineEdit* text = box->lineEdit();
    text->setAcceptDrops(false);
    text->setPlaceholderText("as the files beside the model say");
    connect(text->addAction(iconNamed("file"), QLineEdit::TrailingPosition), &QAction::triggered, this, [=, this] {
        askFileToOpen(this, "How to prepare the inputs", {}, "Settings (*.json)",
                      [text](const std::filesystem::path& file) { text->setText(qt(file.string())); });
    });
    form_->addRow(formLabel("Preparation"), box);
    return box;
}

InputOptions InputsForm::options() const {
    InputOptions options = context_;
    options.preprocess = preprocess_->currentText().trimmed().toStdString();
    // Several files stand in quotation marks, as in a file dialog.
    const QString files = files_->text();
    for (const QString& file : files.startsWith('"') ? QProcess::splitCommand(files) : QStringList{files})
        if (!file.isEmpty())
            options.specs.push_back(pathOf(file));
    for (const auto& [name, row] : named_)
        if (!row->text().isEmpty())
            options.specs.push_back(name + "=" + pathOf(row->text()).string());
    return options;
}

void InputsForm::setFiles(const QStringList& files) {
    QStringList quoted = files;
    files_->setMaxLength(INT_MAX);
    files_->setText(files.size() <= 1 ? files.join("")
                                      : '"' + quoted.replaceInStrings("\"", R"(""")").join("\" \"") + '"');
}

void InputsForm::setContext(const Sizes& dims, const std::filesystem::path& otherModel) {
    context_ = {.dims = dims, .otherModel = otherModel};
    pause_.start();
}

void InputsForm::startPreview() {
    worker_.start([this, chosen = options(), model = model_](const Progress& progress) {
        InputOptions first = chosen;
        first.enough = samplesInPreview;
        first.progress = progress;
        return [this, html = chosen.specs.empty() ? "" : previewOf(*Inputs::read(first, model))] {
            preview_->setText(html);
            form_->setRowVisible(preview_, !html.isEmpty());
        };
    });
}

} // namespace fuselens::ui
