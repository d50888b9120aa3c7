#include "loading.h"

#include <limits.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <new>
#include <utility>

#include "core/backoff/arpa_reader.h"
#include "input_file.h"
#include "mix_file.h"
#include "same_text.h"

namespace morphlm {
namespace {

constexpr size_t kHeadBytes = 1 << 16;  // `\data\` must come within this much of the start, or of the text settings
constexpr size_t kSettingsBytes = 4 << 20, kPieceBytes = 1 << 20, kMixBytes = 1 << 20;
constexpr size_t kMaxNesting = 64;

constexpr std::string_view kNeuralMagic = "\x89MORPHLM", kKenlmMagic = "mmap lm ", kGzipMagic = "\x1F\x8B";
constexpr std::string_view kSettingsMark = "# morphlm text settings: ", kData = "\\data\\";
constexpr std::pair<std::string_view, const char*> kOtherCompressions[] = {
    {"\xFD" "7zXZ", "xz"}, {"BZh", "bzip2"}, {"\x28\xB5\x2F\xFD", "zstd"}};

bool starts_with(std::string_view text, std::string_view start) { return text.substr(0, start.size()) == start; }
std::string_view without_bom(std::string_view text) { return text.substr(starts_with(text, "\xEF\xBB\xBF") ? 3 : 0); }

bool is_arpa(std::string_view head) {
  for (size_t start = 0, stop; start < head.size(); start = stop + 1) {
    stop = std::min(head.find('\n', start), head.size());
    std::string_view line = head.substr(start, stop - start);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (starts_with(line, kData) && line.find_first_not_of(" \t\r", kData.size()) == line.npos) return true;
  }
  return false;
}

// Enough of a file to tell its kind and text settings.
std::string read_head(InputFile& file) {
  std::string head;
  file.read(kHeadBytes, head);
  if (!starts_with(without_bom(head), kSettingsMark)) return head;
  while (head.find('\n') == head.npos && head.size() < kSettingsBytes && file.read(kPieceBytes, head)) continue;
  file.read(kHeadBytes, head);
  return head;
}

std::string settings_in(std::string_view head) {
  const std::string_view line = head.substr(0, head.find('\n'));
  return std::string(starts_with(line, kSettingsMark) ? line.substr(kSettingsMark.size()) : "");
}

[[noreturn]] void refuse(const std::string& path, const std::string& reason) { throw FileError(path + ": " + reason); }

[[noreturn]] void refuse_unknown(const std::string& path, std::string_view head) {
  if (starts_with(head, kGzipMagic)) {
    refuse(path, "is compressed, and this plug-in was built without zlib. Decompress it, or install zlib's headers and "
                 "run `morphlm plugin` again.");
  }
  for (const auto& [magic, name] : kOtherCompressions) {
    if (!starts_with(head, magic)) continue;
    refuse(path, std::string("is compressed with ") + name + ", which a plug-in does not read. Decompress it first.");
  }
  if (starts_with(head, kKenlmMagic)) {
    refuse(path, "is a KenLM binary, which a plug-in does not read. Give the ARPA file that it was built from, or run "
                 "`morphlm serve` and give its address.");
  }
  if (head.find("\\data\\\r") != head.npos) refuse(path, "ends its lines with CR alone. Save it with LF or CRLF line ends.");
  refuse(path, "is not a model. Expected a .mlm, ARPA or .mix file.");
}

std::shared_ptr<const BackoffModel> read_arpa(const std::string& path, std::string piece, InputFile& rest) {
  ArpaReader reader(path, false);
  do {
    reader.feed(piece);
    piece.clear();
  } while (reader.order() <= kMaxOrder && rest.read(kPieceBytes, piece));
  if (reader.order() > kMaxOrder) {
    refuse(path, "the model's order is " + std::to_string(reader.order()) + ", and a decoder takes orders up to " +
                     std::to_string(kMaxOrder) + ". Train one of a lower order.");
  }
  std::shared_ptr<const BackoffModel> model = reader.finish();
  for (const std::string& warning : reader.warnings()) std::fprintf(stderr, "warning: morphlm: %s\n", warning.c_str());
  return model;
}

class Loader {
 public:
  Loaded load(const std::string& path) {
    const Listing& listing = open(path, 0);
    const TextSettings text = shared_settings(path, files_);
    std::vector<Mixture::Part> parts;
    for (const auto& [number, weight] : listing) {
      parts.push_back(respelt(files_[number], text));
      parts.back().share = weight.share;
      parts.back().times = weight.times;
    }
    return {std::move(parts), text};
  }

 private:
  struct Weight {
    double share = 0, times = 0;
  };
  using Listing = std::map<size_t, Weight>;  // the parts of a model, by their place in `files_`

  const Listing& open(const std::string& path, size_t depth) try {
    char buffer[PATH_MAX];
    const std::string real = realpath(path.c_str(), buffer) ? buffer : path;
    const auto [entry, is_new] = opened_.try_emplace(real);
    if (is_new) return entry->second = read(path, depth);
    if (entry->second.empty()) refuse(path, "is a component of itself. Correct it, or run `morphlm mix` again.");
    return entry->second;
  } catch (const std::bad_alloc&) {
    refuse(path, "there is not enough memory to load it");
  }

  Listing read(const std::string& path, size_t depth) {
    InputFile file(path);
    std::string head = read_head(file);
    if (head.empty()) refuse(path, "is empty");
    const bool neural = starts_with(kNeuralMagic, std::string_view(head).substr(0, kNeuralMagic.size()));
    if (!neural && is_arpa(without_bom(head))) {
      return add({path, {nullptr, read_arpa(path, head, file)}, settings_in(without_bom(head))});
    }
    if (!neural && head.find("\"morphlm-mix\"") == head.npos) refuse_unknown(path, head);
    if (file.is_pipe()) refuse(path, "is not a regular file, and only an ARPA model can come from a pipe");
    if (neural) {
      if (file.is_compressed()) refuse(path, "is compressed, and a binary model is loaded as it is. Decompress it first.");
      return add({path, {std::make_shared<Model>(path), nullptr}, ""});
    }
    file.read(kMixBytes, head);
    if (head.size() > kMixBytes) refuse(path, "is too long for a .mix file. Run `morphlm mix` again.");
    return mix(path, parse_mix_file(path, without_bom(head)), depth);
  }

  Listing add(PartFile file) {
    files_.push_back(std::move(file));
    return {{files_.size() - 1, {1, 1}}};
  }

  Listing mix(const std::string& path, const std::vector<Component>& components, size_t depth) {
    if (depth == kMaxNesting) {
      refuse(path, "is inside " + std::to_string(kMaxNesting) + " other mixtures. List the models in one .mix file.");
    }
    Listing listing;
    for (const auto& [model, share] : components) {
      if (model.find("://") != model.npos) {
        refuse(path, "has the served component " + model + ", and a plug-in mixes only files. Use a copy from " +
                         "`morphlm pull`, or run `morphlm serve` on the mixture and give its address.");
      }
      try {
        for (const auto& [number, weight] : open(model, depth + 1)) {
          listing[number].share += share * weight.share;
          listing[number].times += weight.times;
        }
      } catch (const FileError& error) {
        if (depth) throw;
        throw FileError(error.what() + (" (in the mixture " + path + ")"));
      }
    }
    return listing;
  }

  std::vector<PartFile> files_;
  std::map<std::string, Listing> opened_;  // by real path; empty while the file is being read
};

}  // namespace

Loaded load_parts(const std::string& path) { return Loader().load(path); }

}  // namespace morphlm
