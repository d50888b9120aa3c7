#include "connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace morphlm {
namespace {

using namespace std::chrono_literals;

// A server that has never answered gets only a moment, as its address is more likely wrong. One that has answered
// gets the time to restart, which costs less than a lost decoding run.
constexpr auto kFirstPatience = 1s, kPatience = 15s;
constexpr char kBusy[] = "the server is at its limit of concurrent requests";
constexpr char kServiceConfig[] =
    R"({"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}})";
constexpr std::pair<const char*, int> kChannelOptions[] = {
    {GRPC_ARG_ENABLE_RETRIES, 0},  // `call` retries, for longer than gRPC's five attempts
    {GRPC_ARG_ENABLE_HTTP_PROXY, 0},
    {GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1},
    {GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100},
    {GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000},
    {GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000},
    {GRPC_ARG_KEEPALIVE_TIME_MS, 10'000},  // pings find a replica that vanished without closing its connection
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000},
};

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::chrono::milliseconds read_timeout() {
  const std::string text = setting("MORPHLM_TIMEOUT");
  char* end;
  const double seconds = std::strtod(text.c_str(), &end);
  if (text.empty()) return 60s;
  if (*end || !(seconds > 0)) throw std::runtime_error("MORPHLM_TIMEOUT is '" + text + "', not seconds above 0");
  return std::chrono::milliseconds(static_cast<int64_t>(std::min(seconds, 1e8) * 1000));
}

std::string read_token() {
  std::string token, more;
  std::istringstream(setting("MORPHLM_TOKEN")) >> token >> more;
  if (more.empty() && std::all_of(token.begin(), token.end(), [](char c) { return c > ' ' && c <= '~'; })) return token;
  throw std::runtime_error("MORPHLM_TOKEN may hold only printable ASCII, without spaces");  // gRPC would abort
}

std::shared_ptr<grpc::ChannelCredentials> credentials(bool tls) {
  if (!tls) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions options;
  if (const std::string path = setting("MORPHLM_CA_FILE"); !path.empty()) {
    std::ostringstream contents;
    contents << std::ifstream(path).rdbuf();
    options.pem_root_certs = contents.str();
    if (options.pem_root_certs.find("-----BEGIN") == std::string::npos) {
      throw std::runtime_error(path + ": MORPHLM_CA_FILE must name a readable file of PEM certificates");
    }
  }
  return grpc::SslCredentials(options);
}

}  // namespace

Connection::Connection(std::string address)
    : name_(std::move(address)), address_(name_), token_(read_token()), timeout_(read_timeout()) {
  // gRPC takes these only from the environment. Its log would repeat what `fail` says, and a client that seldom
  // looks at its connection between calls holds up a server that is stopping.
  setenv("GRPC_VERBOSITY", "NONE", 0);
  setenv("GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS", "100", 0);
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(kServiceConfig);
  for (const auto& [option, value] : kChannelOptions) arguments.SetInt(option, value);
  if (!address_.authority.empty()) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, address_.authority);
  channel_ = grpc::CreateCustomChannel(address_.target, credentials(address_.tls), arguments);
  stub_ = v1::LanguageModel::NewStub(channel_);
}

void Connection::call(const std::function<grpc::Status(Stub&, grpc::ClientContext&)>& attempt) {
  const auto deadline = Clock::now() + timeout_;
  const auto patience = has_answered_ ? kPatience : kFirstPatience;
  auto last_heard = Clock::now();
  for (auto pause = 5ms;; pause = std::min(2 * pause, 500ms)) {
    grpc::ClientContext context;
    context.set_deadline(deadline);
    authorise(context);
    const grpc::Status status = attempt(*stub_, context);
    switch (status.error_code()) {
      case grpc::OK:
        has_answered_ = true;
        return;
      case grpc::UNAVAILABLE:
      case grpc::CANCELLED:
        if (status.error_message() == kBusy) last_heard = Clock::now();
        if (Clock::now() + pause < std::min(deadline, last_heard + patience)) break;
        fail("the server is unavailable: " + status.error_message());
      case grpc::DEADLINE_EXCEEDED:
        fail("the server did not answer in time. MORPHLM_TIMEOUT sets the seconds to wait.");
      case grpc::UNAUTHENTICATED:
        fail("the server wants " + std::string(token_.empty() ? "a" : "another") + " token. Set MORPHLM_TOKEN.");
      case grpc::UNIMPLEMENTED:
        fail("is not a morphlm server");
      default:
        fail(status.error_message());
    }
    channel_->WaitForStateChange(channel_->GetState(true), Clock::now() + pause);  // a sleep would not reconnect
  }
}

void Connection::fail(const std::string& reason) const { throw std::runtime_error(name_ + ": " + reason); }

void Connection::authorise(grpc::ClientContext& context) const {
  if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
}

NgramStream::NgramStream(Connection& connection) : timeout_(connection.timeout_) {
  connection.authorise(context_);
  stream_ = connection.stub_->AsyncStreamNgrams(&context_, &queue_, this);
  open_ = await(1);
}

NgramStream::~NgramStream() {
  open_ ? stream_->WritesDone(this) : context_.TryCancel();
  grpc::Status status;
  stream_->Finish(&status, this);
  await(open_ + 1);
}

bool NgramStream::ask(const v1::NgramsRequest& request, v1::NgramScores& answer) {
  if (!open_) return false;
  stream_->Read(&answer, this);
  stream_->Write(request, this);
  return open_ = await(2);
}

// Whether all succeeded in time. In any case none is pending afterwards.
bool NgramStream::await(int operations) {
  const auto deadline = Connection::Clock::now() + timeout_;
  bool all_ok = true;
  for (; operations; --operations) {
    void* tag;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, deadline) == grpc::CompletionQueue::TIMEOUT) {
      context_.TryCancel();
      queue_.Next(&tag, &ok);
      ok = false;
    }
    all_ok = all_ok && ok;
  }
  return all_ok;
}

}  // namespace morphlm
