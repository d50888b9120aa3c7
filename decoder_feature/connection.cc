#include "connection.h"

#include <algorithm>
#include <cstdlib>
#include <random>
#include <sstream>
#include <stdexcept>

namespace morphlm {
namespace {

using namespace std::chrono_literals;

// A server that has never answered gets only a moment, as its address is more likely wrong. One that has answered
// gets the time to restart, and more than from Python, as a decoder cannot catch the failure and loses its run.
constexpr auto kFirstPatience = 1s, kPatience = 15s;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

// Without the white space around it. Empty if there are several.
std::string only_word(const std::string& text) {
  std::string word, more;
  std::istringstream(text) >> word >> more;
  return more.empty() ? word : "";
}

std::chrono::milliseconds read_timeout() {
  const std::string text = setting("MORPHLM_TIMEOUT"), word = only_word(text);
  if (text.empty()) return 60s;
  char* end;
  const double seconds = std::strtod(word.c_str(), &end);
  if (*end || !(seconds > 0)) throw std::runtime_error("MORPHLM_TIMEOUT is '" + text + "', and must be seconds above 0");
  return std::chrono::milliseconds(static_cast<int64_t>(std::min(seconds, 1e8) * 1000));
}

std::string read_token() {
  const std::string text = setting("MORPHLM_TOKEN"), token = only_word(text);
  const bool printable = std::all_of(token.begin(), token.end(), [](char c) { return c > ' ' && c <= '~'; });
  if (text.empty() || (printable && !token.empty() && token.size() <= 4096)) return token;
  throw std::runtime_error(  // gRPC would abort
      "MORPHLM_TOKEN: a token is 1 to 4096 printable ASCII characters, on one line and with no spaces");
}

bool is_transient(const grpc::Status& status) {
  return status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::CANCELLED;
}

bool is_busy(const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto reason = trailers.find("morphlm-reason");
  return reason != trailers.end() && reason->second == "busy";
}

// From half of `pause` to all of it, so that clients that were refused together do not come back together.
std::chrono::microseconds jittered(std::chrono::microseconds pause) {
  std::random_device random;
  return std::chrono::microseconds(std::uniform_int_distribution<int64_t>(pause.count() / 2, pause.count())(random));
}

}  // namespace

Connection::Connection(std::string address)
    : name_(std::move(address)), address_(name_), token_(read_token()), timeout_(read_timeout()), channels_(address_) {
  if (!channels_.current().channel) fail("no such host is known");
}

void Connection::call(const std::function<grpc::Status(Stub&, grpc::ClientContext&)>& attempt) {
  constexpr auto kUp = Clock::time_point::max();
  const auto deadline = Clock::now() + timeout_;
  auto down_since = kUp;
  for (auto pause = 10ms;; pause = std::min(2 * pause, 250ms)) {
    const Route route = channels_.current(down_since != kUp);
    Stub stub(route.channel);
    grpc::ClientContext context;
    context.set_deadline(deadline);
    const std::string header = authorization(route);
    if (!header.empty()) context.AddMetadata("authorization", header);
    const grpc::Status status = attempt(stub, context);
    if (status.ok()) break;
    if (!is_transient(status)) fail(explain(status, route));
    const auto now = Clock::now();
    const bool busy = is_busy(context);
    down_since = busy ? kUp : std::min(down_since, now);
    if (now - down_since > (has_answered_ ? kPatience : kFirstPatience) || now + pause > deadline) {
      fail(busy ? status.error_message() : "cannot reach the server: " + channels_.cause(status.error_message()));
    }
    route.channel->WaitForStateChange(route.channel->GetState(true), now + jittered(pause));  // a sleep would not reconnect
  }
  has_answered_ = true;
}

std::string Connection::authorization(const Route& route) const {
  return route.is_confidential && !token_.empty() ? "Bearer " + token_ : "";
}

std::string Connection::explain(const grpc::Status& status, const Route& route) const {
  switch (status.error_code()) {
    case grpc::UNAUTHENTICATED:
      if (!route.is_confidential) {
        return "needs a token, which is not sent to another machine in clear. Serve with TLS, and use grpcs://.";
      }
      return token_.empty() ? "needs a token. Set MORPHLM_TOKEN." : "the server refused MORPHLM_TOKEN";
    case grpc::DEADLINE_EXCEEDED: {
      std::ostringstream text;
      text << "no answer in " << timeout_.count() / 1000.0 << " s. MORPHLM_TIMEOUT sets how long to wait.";
      return text.str();
    }
    case grpc::UNIMPLEMENTED:
      return "is not a morphlm server, or is of an older release than this client";
    default:
      return status.error_message();
  }
}

void Connection::fail(const std::string& reason) const { throw std::runtime_error(name_ + ": " + reason); }

}  // namespace morphlm
