// What the sources of the C interface share. No exception leaves it.
#pragma once

#pragma GCC visibility push(default)
#include "morphlm.h"
#pragma GCC visibility pop

#include <algorithm>
#include <string>

#include "core/engine/memory/document.h"
#include "core/search/score_source.h"

struct morphlm_model {
  std::shared_ptr<morphlm::ScoreSources> sources;
  std::shared_ptr<morphlm::Document> document = nullptr;
  morphlm::TextSettings text = {};  // of the words that go into the document
};

namespace morphlm {

inline thread_local std::string last_error;

template <class Call>
auto guarded(Call call) noexcept -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& error) {
    last_error = error.what();
    std::replace(last_error.begin(), last_error.end(), '\n', ' ');
    return {};
  }
}

}  // namespace morphlm
