// Whether the parts of a mixture read the same tokens. It takes all that `shared_settings` of morphlm.models.mixture
// takes, and has no SentencePiece to look closer at a model that has no options.
#pragma once

#include <string>
#include <vector>

#include "core/engine/mixture.h"
#include "text_settings.h"

namespace morphlm {

struct PartFile {
  std::string path;
  Mixture::Part part;
  std::string settings;  // the JSON in the first line of an ARPA file, if any
};

// The settings that all the files follow. Throws FileError, which names `mixture` or a part whose
// settings are unreadable.
TextSettings shared_settings(const std::string& mixture, const std::vector<PartFile>& files);

// The file's model for words that the `shared` settings have prepared: `respelt` of morphlm.models.respelt.
Mixture::Part respelt(const PartFile& file, const TextSettings& shared);

}  // namespace morphlm
