// Opens a model's files. As in morphlm.models.loading, a file's kind is told by its contents.
#pragma once

#include <string>
#include <vector>

#include "core/engine/mixture.h"
#include "text_settings.h"

namespace morphlm {

struct Loaded {
  std::vector<Mixture::Part> parts;
  TextSettings text;
};

// A .mlm or ARPA file is one part. A .mix file is taken apart, and each file in it is read once, however often it is
// named. Throws FileError, and writes the ARPA reader's warnings to standard error.
Loaded load_parts(const std::string& path);

}  // namespace morphlm
