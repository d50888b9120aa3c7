// The scoring requests of proto/, as views of their bytes. The numbers are those of the fields there.
#pragma once

#include <optional>
#include <string_view>

#include "core/engine/words.h"
#include "fast_path/protobuf.h"

namespace morphlm {

// `parse` gives nothing for a request that is malformed, or has a field that only Python knows.
struct NgramsRequest {
  static std::optional<NgramsRequest> parse(std::string_view message);
  size_t size() const { return ngrams.size(); }

  std::string_view model, version;
  Runs ngrams;
  bool unk_as_word = false;
};

struct SentencesRequest {
  static std::optional<SentencesRequest> parse(std::string_view message);
  size_t size() const { return sentences.size() + prepared.size(); }

  std::string_view model, version;
  Words sentences, prepared;  // one of them is empty
  bool bos = true, eos = true, tokens = false;
  int64_t text_revision = 0;
};

inline std::optional<NgramsRequest> NgramsRequest::parse(std::string_view message) {
  NgramsRequest request;
  auto& [words, ends] = request.ngrams;
  words.reserve(message.size() / 4);
  size_t end = 0;
  protobuf::Reader in(message);
  while (in.has_more()) {
    switch (in.varint()) {
      case protobuf::bytes_tag(1): request.model = in.text(); break;
      case protobuf::bytes_tag(2): request.version = in.text(); break;
      case protobuf::bytes_tag(3): words.push_back(in.bytes()); break;
      case protobuf::bytes_tag(4):
        for (protobuf::Reader lengths(in.bytes()); lengths.has_more();) {
          const size_t length = lengths.varint();
          if (!length) return {};
          end += length;
          ends.push_back(end);
        }
        break;
      case protobuf::varint_tag(5): request.unk_as_word = in.varint(); break;
      default: return {};
    }
  }
  if (in.has_failed() || end != words.size()) return {};
  return request;
}

inline std::optional<SentencesRequest> SentencesRequest::parse(std::string_view message) {
  SentencesRequest request;
  protobuf::Reader in(message);
  while (in.has_more()) {
    switch (in.varint()) {
      case protobuf::bytes_tag(1): request.model = in.text(); break;
      case protobuf::bytes_tag(2): request.version = in.text(); break;
      case protobuf::bytes_tag(3): request.sentences.push_back(in.text()); break;
      case protobuf::bytes_tag(4): request.prepared.push_back(in.bytes()); break;
      case protobuf::varint_tag(5): request.bos = !in.varint(); break;
      case protobuf::varint_tag(6): request.eos = !in.varint(); break;
      case protobuf::varint_tag(7): request.tokens = in.varint(); break;
      case protobuf::varint_tag(9): request.text_revision = in.varint(); break;
      default: return {};
    }
  }
  if (in.has_failed() || (!request.sentences.empty() && !request.prepared.empty())) return {};
  return request;
}

}  // namespace morphlm
