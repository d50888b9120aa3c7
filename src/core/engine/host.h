// What `open` needs of the program that it runs in: the files' bytes, the Unicode tables, and the kinds of model that
// the core cannot read. Python has one host, and morphlm.h another. A method that fails throws FileError.
#pragma once

#include <string>
#include <string_view>

#include "core/engine/language_model.h"
#include "core/file/mapping.h"

namespace morphlm {

// What a name leads to.
constexpr std::string_view kAddress = "address", kKenlmBinary = "kenlm", kNeural = "neural", kArpa = "arpa", kMixture = "mixture";

class Host {
 public:
  virtual ~Host() = default;

  // Each name is told here before anything is done with it.
  virtual void notice(const std::string& /*name*/, bool /*is_component*/) {}

  // The model, if the host opens it itself, and otherwise null. It has to open or refuse kAddress and kKenlmBinary.
  virtual SharedModel provide(const std::string& name, std::string_view kind, bool is_component) = 0;

  // Starts on a file or pipe. `read` gives its next `size` bytes, decompressed, or all that are left.
  virtual void open_file(const std::string& path) = 0;
  virtual std::string read(size_t size) = 0;

  virtual void warn(const std::string& line) = 0;

  virtual bool can_inflate() const { return true; }

  // The contents of a zlib stream. They are empty if it is damaged, or if they are longer than `most`.
  virtual std::string inflate(std::string_view stream, size_t most) = 0;

  // A word as text that has been cleaned spells it.
  virtual std::string clean(std::string_view word) = 0;

  // The ISO 639 code of the language that a code, a tag or a name stands for. It is empty if there is none.
  virtual std::string language_code(const std::string& name) = 0;
};

}  // namespace morphlm
