// The SentencePiece model inside text settings.
#pragma once

#include <string>

#include "core/engine/host.h"

namespace morphlm {

// The model's file. It is empty if the settings have none, or if it is damaged.
std::string sentencepiece_of(const TextSettings& settings, Host& host);

// The pieces that such a file lists.
Words pieces_in(std::string_view sentencepiece);

}  // namespace morphlm
