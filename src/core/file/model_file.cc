#include "core/file/model_file.h"

#include <algorithm>
#include <cstring>

#include "core/file/hash.h"

namespace morphlm {
namespace {

constexpr std::string_view kMagic{"\x89MORPHLM", 8};
constexpr uint32_t kByteOrder = 0x01020304;
constexpr uint64_t kMaxSections = 256;

// An older reader would ignore these sections, and give wrong scores.
constexpr std::string_view kSinceVersion4[] = {"ngram_weights", "speller_recipe", "tree"};

uint32_t version_for(std::string_view section) {
  if (std::count(std::begin(kSinceVersion4), std::end(kSinceVersion4), section)) return 4;
  return section == ModelFile::kPacked ? ModelFile::kPackedVersion : ModelFile::kPlainVersion;
}

struct Header {
  char magic[8];
  uint32_t version, byte_order;
  uint64_t sections, table_checksum;
};

struct SectionRecord {
  char name[40];
  uint64_t offset, size, checksum;
};

uint64_t aligned(uint64_t size) {
  return (size + ModelFile::kAlignment - 1) / ModelFile::kAlignment * ModelFile::kAlignment;
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::string ModelFile::header(const Sections& sections) {
  std::string table;
  uint32_t version = kPlainVersion;
  uint64_t offset = aligned(sizeof(Header) + sections.size() * sizeof(SectionRecord));
  for (const auto& [name, content] : sections) {
    SectionRecord entry{{}, offset, content.size(), checksum(content)};
    name.copy(entry.name, sizeof entry.name - 1);
    table += bytes_of(entry);
    version = std::max(version, version_for(name));
    offset += aligned(content.size());
  }
  Header header{{}, version, kByteOrder, sections.size(), checksum(table)};
  kMagic.copy(header.magic, sizeof header.magic);
  return std::string(bytes_of(header)) + table;
}

ModelFile::ModelFile(std::string path) : path_(std::move(path)), mapping_(path_) {
  const size_t size = bytes().size();
  const std::string cut = "is cut short. Copy or train it again.";
  if (bytes().substr(0, kMagic.size()) != kMagic.substr(0, size)) fail("is not a morphlm model (.mlm)");
  if (size < sizeof(Header)) fail(cut);
  const auto& header = *reinterpret_cast<const Header*>(bytes().data());
  if (header.byte_order == __builtin_bswap32(kByteOrder)) fail("was written on a machine of the other byte order");
  if (header.byte_order != kByteOrder || !header.version || header.sections > kMaxSections) damaged("its header is wrong");
  if (header.version > kVersion) {
    fail("has format version " + std::to_string(header.version) + ", and this morphlm reads up to " +
         std::to_string(kVersion) + ". Upgrade morphlm.");
  }
  const size_t table_size = header.sections * sizeof(SectionRecord);
  if (size < sizeof(Header) + table_size) fail(cut);
  const std::string_view table = bytes().substr(sizeof(Header), table_size);
  fingerprint_ = checksum(table);
  if (fingerprint_ != header.table_checksum) damaged("its header fails its checksum");

  const auto* entries = reinterpret_cast<const SectionRecord*>(table.data());
  uint64_t end = sizeof(Header) + table_size;
  for (const SectionRecord* entry = entries; entry != entries + header.sections; ++entry) {
    const std::string name(entry->name, strnlen(entry->name, sizeof entry->name));
    if (entry->offset != aligned(end)) damaged("a section is misplaced");
    if (entry->offset > size || entry->size > size - entry->offset) fail(cut);
    sections_[name] = bytes().substr(entry->offset, entry->size);
    if (checksum(sections_[name]) != entry->checksum) damaged("section '" + name + "' fails its checksum");
    end = entry->offset + entry->size;
  }
  if (size < aligned(end)) fail(cut);
  if (size > aligned(end)) damaged("other data follows the model");
}

std::string_view ModelFile::section(const std::string& name) const {
  const auto found = sections_.find(name);
  if (found == sections_.end()) damaged("section '" + name + "' is missing");
  return found->second;
}

void ModelFile::damaged(const std::string& reason) const { fail("is damaged: " + reason + ". Copy or train it again."); }

void ModelFile::fail(const std::string& reason) const { throw FileError(path_ + ": " + reason); }

}  // namespace morphlm
