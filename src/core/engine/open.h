// Opens whatever a MODEL names. A file's kind is told by its contents, not by its name.
#pragma once

#include <memory>
#include <string>

#include "core/engine/cache.h"
#include "core/engine/host.h"

namespace morphlm {

struct OpenOptions {
  std::shared_ptr<FloatCache> cache;  // of all neural models in it
  bool normalise = true;              // false only for self-normalised ones
};

// Each name is opened once, however often mixtures list it. Throws FileError.
SharedModel open(const std::string& name, Host& host, const OpenOptions& options);

// One of the kinds of core/engine/host.h, by the start of a file, decompressed. It is empty if that is no model's.
std::string_view kind_of(std::string_view head);

}  // namespace morphlm
