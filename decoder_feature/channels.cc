#include "channels.h"

#include <grpcpp/create_channel.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "morphlm/v1/language_model.grpc.pb.h"

namespace morphlm {
namespace {

using namespace std::chrono_literals;

constexpr auto kLookUpAfter = 5s, kLookUpAfterFailure = 1s, kProbing = 2s;
constexpr char kServiceConfig[] = R"({"loadBalancingConfig": [{"round_robin": {}}],
                                      "healthCheckConfig": {"serviceName": "morphlm.v1.LanguageModel"}})";
constexpr std::pair<const char*, int> kChannelOptions[] = {
    {GRPC_ARG_ENABLE_RETRIES, 0},  // Connection retries, for longer than gRPC's five attempts
    {GRPC_ARG_ENABLE_HTTP_PROXY, 0},
    {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, 1 << 28},
    {GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1},
    {GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100},
    {GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000},
    {GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5000},  // in spite of its name, how long connecting may take
    {GRPC_ARG_KEEPALIVE_TIME_MS, 10'000},       // pings find a replica that vanished without closing its connection
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000},
    {"grpc.http2.ping_timeout_ms", 10'000},
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
};

// By a pattern in what gRPC says, the most telling first.
constexpr std::pair<const char*, const char*> kCauses[] = {
    {"certificate.verify.failed", "its certificate is untrusted or expired. MORPHLM_CA_FILE names those to trust."},
    {"hostname verification|not in peer certificate", "its certificate is for another host name"},
    {"wrong.version.number", "it does not speak TLS. Use grpc://."},
    {"Ssl handshake failed",  // all that an older gRPC says
     "its certificate is untrusted or expired, or it does not speak TLS. MORPHLM_CA_FILE names those to trust."},
    {"parsing HTTP/2", "what listens there does not speak gRPC"},
    {"Socket closed|reset by peer|End of TCP", "it closed the connection. If it is up and uses TLS, use grpcs://."},
    {"timed out|timeout", "it does not respond"},
    {"Connection refused|No such file", "nothing is listening there. Is `morphlm serve` running?"},
};

std::shared_ptr<grpc::ChannelCredentials> credentials(bool tls) {
  if (!tls) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions options;
  const char* const path = std::getenv("MORPHLM_CA_FILE");
  if (path && *path) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error(path + std::string(": ") + std::strerror(errno));
    std::ostringstream contents;
    contents << file.rdbuf();
    const size_t start = contents.str().find("-----BEGIN CERTIFICATE");
    if (start == std::string::npos) {
      throw std::runtime_error(path + std::string(": holds no PEM certificate, which MORPHLM_CA_FILE needs"));
    }
    options.pem_root_certs = contents.str().substr(start);
  }
  return grpc::SslCredentials(options);
}

}  // namespace

Channels::Channels(const Address& address)
    : address_(address), credentials_(credentials(address.tls)), poller_(&Channels::poll_between_calls, this) {}

Channels::~Channels() {
  closing_.set_value();
  poller_.join();
}

Route Channels::current(bool after_failure) {
  std::unique_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (route_.channel && now - looked_up_ < (after_failure ? kLookUpAfterFailure : kLookUpAfter)) return route_;
  looked_up_ = now;  // so that other threads go on meanwhile
  lock.unlock();
  const std::vector<std::string> peers = address_.peers();
  lock.lock();
  looked_up_ = std::chrono::steady_clock::now();
  if (!peers.empty() && peers != peers_) {
    peers_ = peers;
    route_ = {open(peers), address_.is_confidential(peers)};
  }
  return route_;
}

// gRPC reports the failure of only one peer. Of localhost's two, that may be the one where no server ever was.
std::string Channels::cause(std::string details) {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> peers = peers_;
  lock.unlock();
  std::string all = details;
  const auto deadline = std::chrono::system_clock::now() + kProbing;
  for (size_t i = 0; peers.size() > 1 && i < peers.size(); ++i) {
    grpc::ClientContext context;
    context.set_deadline(deadline);
    v1::Description description;
    const grpc::Status status = v1::LanguageModel::NewStub(open({peers[i]}))->Describe(&context, {}, &description);
    if (status.error_code() == grpc::UNAVAILABLE) all += " " + status.error_message();
  }
  for (const auto& [pattern, cause] : kCauses) {
    if (std::regex_search(all, std::regex(pattern, std::regex::icase))) return cause;
  }
  const std::string last = "last error: ";
  const size_t at = details.rfind(last);
  return at == details.npos ? details : details.substr(at + last.size());
}

std::shared_ptr<grpc::Channel> Channels::open(const std::vector<std::string>& peers) const {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(kServiceConfig);
  for (const auto& [option, value] : kChannelOptions) arguments.SetInt(option, value);
  if (!address_.authority.empty()) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, address_.authority);
  return grpc::CreateCustomChannel(address_.target(peers), credentials_, arguments);
}

// Between calls gRPC reads its connections only every 5 s, which would hold up a server that is stopping. Waiting on
// the channel reads them, and is brief, or the answers to calls would have to pass through this thread.
void Channels::poll_between_calls() {
  while (closed_.wait_for(100ms) == std::future_status::timeout) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<grpc::Channel> channel = route_.channel;
    lock.unlock();
    if (channel) channel->WaitForStateChange(channel->GetState(false), std::chrono::system_clock::now() + 1ms);
  }
}

}  // namespace morphlm
