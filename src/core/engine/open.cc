#include "core/engine/open.h"

#include <sys/stat.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/backoff/arpa_reader.h"
#include "core/backoff/language_model.h"
#include "core/engine/mix_file.h"
#include "core/engine/mixture.h"
#include "core/engine/sentencepiece.h"
#include "core/engine/utf8.h"
#include "core/neural/language_model.h"

namespace morphlm {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHeadBytes = 1 << 16;  // `\data\` must come within this much of the start, or of the text settings
constexpr size_t kSettingsBytes = 4 << 20, kPieceBytes = 1 << 20;
constexpr size_t kMaxNesting = 256;
constexpr int kTries = 3;

constexpr std::string_view kNeuralMagic = "\x89MORPHLM", kKenlmMagic = "mmap lm ";
constexpr std::string_view kSettingsMark = "# morphlm text settings: ";

[[noreturn]] void refuse(const std::string& name, const std::string& reason) { throw FileError(name + ": " + reason); }

// Changes when a regular file is written to or replaced. A pipe has none.
std::string stamp_of(const std::string& path) {
  struct stat status;
  if (path.find('\0') != path.npos) refuse(path.c_str(), "a file's name cannot have a NUL in it");
  if (stat(path.c_str(), &status) != 0) refuse(path, std::strerror(errno));
  if (S_ISFIFO(status.st_mode)) return "";
  if (!S_ISREG(status.st_mode)) refuse(path, "is not a regular file");
  std::error_code ignored;
  const int64_t time = fs::last_write_time(path, ignored).time_since_epoch().count();
  return std::to_string(status.st_ino) + " " + std::to_string(status.st_size) + " " + std::to_string(time);
}

bool is_compressed(const std::string& path, std::string_view head) {
  std::string stored(kNeuralMagic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(stored.data(), stored.size());
  return !starts_with(stored, head.substr(0, stored.size()));
}

class Opener {
 public:
  Opener(Host& host, const OpenOptions& options) : host_(host), options_(options) {}

  SharedModel open(const std::string& name, size_t depth) try {
    const auto [entry, is_new] = opened_.try_emplace(name);
    host_.notice(name, depth > 0);
    if (is_new) entry->second = name.find("://") == name.npos ? open_steady_file(name, depth) : open_address(name, depth);
    if (!entry->second) refuse(name, "is a component of itself. Correct it, or run `morphlm mix` again.");
    return entry->second;
  } catch (const std::bad_alloc&) {
    refuse(name, "there is not enough memory to load it");
  }

 private:
  SharedModel open_address(const std::string& name, size_t depth) {
    if (!starts_with(name, "grpc://") && !starts_with(name, "grpcs://") && !starts_with(name, "grpc+unix://")) {
      refuse(name, "a server's address starts with grpc://, grpcs:// or grpc+unix://");
    }
    return host_.provide(name, kAddress, depth > 0);
  }

  // A file is read in steps, and all must find the same one.
  SharedModel open_steady_file(const std::string& path, size_t depth) {
    for (int tries = 0; tries < kTries; ++tries) {
      const std::string stamp = stamp_of(path);
      const SharedModel model = open_file(path, stamp.empty(), depth);
      if (stamp.empty() || stamp_of(path) == stamp) return model;
    }
    refuse(path, "changed while it was being read. Try again.");
  }

  SharedModel open_file(const std::string& path, bool is_pipe, size_t depth) {
    const std::string head = read_head(path);
    const std::string_view kind = kind_of(head);
    if (head.empty()) refuse(path, "is empty");
    if (kind.empty() && head.find("\\data\\\r") != head.npos) {
      refuse(path, "ends its lines with CR alone. Save it with LF or CRLF line ends.");
    }
    if (kind.empty()) refuse(path, "is not a model. Expected a .mlm, ARPA, KenLM binary or .mix file.");
    if (is_pipe && kind != kArpa) refuse(path, "is not a regular file, and only an ARPA model can come from a pipe");
    if ((kind == kNeural || kind == kKenlmBinary) && is_compressed(path, head)) {
      refuse(path, "is compressed, and a binary model is loaded as it is. Decompress it first.");
    }
    if (const SharedModel provided = host_.provide(path, kind, depth > 0)) return provided;
    if (kind == kNeural) return open_neural(path);
    if (kind == kArpa) return open_arpa(path, head);
    return open_mixture(path, head + host_.read(kPieceBytes), depth);
  }

  // Enough of a file to tell its kind and its text settings.
  std::string read_head(const std::string& path) {
    host_.open_file(path);
    std::string head = host_.read(kHeadBytes);
    if (!starts_with(without_bom(head), kSettingsMark)) return head;
    if (head.find('\n') == head.npos) head += host_.read(kSettingsBytes);
    return head + host_.read(kHeadBytes);
  }

  TextSettings with_whole_pieces(TextSettings text, const std::string& place) {
    if (text.pieces.empty() || !host_.can_inflate() || !pieces_in(sentencepiece_of(text, host_)).empty()) return text;
    refuse(place, "the text settings are unreadable. Copy or train it again.");
  }

  SharedModel open_neural(const std::string& path) {
    const auto model = std::make_shared<const Model>(path);
    if (!options_.normalise && !model->shape.self_normalised) {
      refuse(path, "its normalisers cannot be skipped, as it was trained without --self-normalise");
    }
    const TextSettings text = with_whole_pieces(TextSettings::of(model->file, path), path);
    return std::make_shared<NeuralLanguageModel>(model, text, options_.cache, options_.normalise);
  }

  SharedModel open_arpa(const std::string& path, const std::string& head) {
    TextSettings text;
    if (const std::string_view first = lines_of(without_bom(head))[0]; starts_with(first, kSettingsMark)) {
      const std::string place = path + ", line 1";
      text = with_whole_pieces(TextSettings::parse(first.substr(kSettingsMark.size()), place), place);
    }
    ArpaReader reader(path);
    uint64_t fingerprint = 0;
    for (std::string piece = head; !piece.empty(); piece = host_.read(kPieceBytes)) {
      reader.feed(piece);
      fingerprint = mix(fingerprint, checksum(piece));
    }
    const SharedModel model = std::make_shared<BackoffLanguageModel>(reader.finish(), text, fingerprint);
    for (const std::string& warning : reader.warnings()) host_.warn(warning);
    return model;
  }

  SharedModel open_mixture(const std::string& path, const std::string& contents, size_t depth) {
    if (depth == kMaxNesting) {
      refuse(path, "is inside " + std::to_string(kMaxNesting) + " other mixtures. List the models in one .mix file.");
    }
    const std::vector<ListedModel> listed = parse_mix_file(path, contents);
    try {
      std::vector<Mixture::Component> components;
      for (const auto& [name, weight] : listed) components.push_back({name, open(name, depth + 1), weight});
      return std::make_shared<Mixture>(components, host_);
    } catch (const FileError& error) {
      if (depth) throw;
      refuse(path, error.what());
    }
  }

  Host& host_;
  const OpenOptions& options_;
  // Null while the file is being read. Links to one mixture stay apart, as each may have other parts beside it.
  std::map<std::string, SharedModel> opened_;
};

}  // namespace

SharedModel open(const std::string& name, Host& host, const OpenOptions& options) { return Opener(host, options).open(name, 0); }

std::string_view kind_of(std::string_view head) {
  if (!head.empty() && starts_with(kNeuralMagic, head.substr(0, kNeuralMagic.size()))) return kNeural;
  if (starts_with(head, kKenlmMagic)) return kKenlmBinary;
  head = without_bom(head);
  for (std::string_view line : lines_of(head)) {
    if (take_word(line) == "\\data\\" && take_word(line).empty()) return kArpa;
  }
  const bool names_format = head.find("\"morphlm-mix\"") != head.npos;
  return names_format && starts_with(take_word(head), "{") ? kMixture : "";
}

}  // namespace morphlm
