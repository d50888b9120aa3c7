#include "address.h"

#include <netdb.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <memory>
#include <regex>
#include <set>
#include <sstream>
#include <stdexcept>

namespace morphlm {
namespace {

constexpr size_t kLongestAddress = 8192;  // std::regex takes room on the stack for each character

// As `peers` writes it.
bool is_loopback(const std::string& peer) { return peer.rfind("[::1]:", 0) == 0 || peer.rfind("[::ffff:127.", 0) == 0; }

std::string unescape(std::string text) {
  const std::regex escape("%([0-9a-fA-F]{2})");
  std::string plain;
  for (std::smatch found; std::regex_search(text, found, escape); text = found.suffix()) {
    plain += found.prefix();
    plain += static_cast<char>(std::stoi(found[1], nullptr, 16));
  }
  return plain + text;
}

std::string escape(const std::string& path) {
  std::string escaped;
  for (const unsigned char c : path) {
    char code[4];
    std::snprintf(code, sizeof code, c == '/' || (c < 128 && std::isalnum(c)) ? "%c" : "%%%02X", c);
    escaped += code;
  }
  return escaped;
}

}  // namespace

Address::Address(const std::string& text) {
  if (text.size() <= kLongestAddress && parse(text)) return;
  throw std::runtime_error(text + ": expected grpc://HOST:PORT/NAME, grpcs://HOST:PORT/NAME or "
                                  "grpc+unix:///PATH?model=NAME");
}

bool Address::parse(const std::string& text) {
  std::smatch found;
  if (std::regex_match(text, found, std::regex(R"(grpc\+unix://(/[^?]+)(?:\?model=(.*))?)"))) {
    socket_path_ = unescape(found[1]);
    model = unescape(found[2]);
    return true;
  }
  if (!std::regex_match(text, found, std::regex("grpc(s?)://([^/]+)/?([^/]*)/?"))) return false;
  tls = found[1] == "s";
  model = unescape(found[3]);
  const std::regex endpoint(R"((?:\[([0-9a-fA-F:.]+)\]|([\w.\x80-\xff-]+)):([0-9]{1,5}))");
  std::istringstream list(found.str(2) + ",");
  for (std::string replica; std::getline(list, replica, ',');) {
    if (!std::regex_match(replica, found, endpoint) || std::stoi(found[3]) >= 1 << 16) return false;
    if (replicas_.empty()) authority = replica;
    replicas_.push_back({found[1].matched ? found[1] : found[2], found[3]});
  }
  return true;
}

std::vector<std::string> Address::peers() const {
  if (replicas_.empty()) return {socket_path_};
  std::set<std::string> peers;
  for (const auto& [host, port] : replicas_) {
    addrinfo *first = nullptr, hints{};
    hints.ai_socktype = SOCK_STREAM;
    if (getaddrinfo(host.c_str(), nullptr, &hints, &first)) continue;
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
    for (const addrinfo* found = first; found; found = found->ai_next) {
      char ip[NI_MAXHOST] = "";
      getnameinfo(found->ai_addr, found->ai_addrlen, ip, sizeof ip, nullptr, 0, NI_NUMERICHOST);
      // A list of gRPC's holds one family, so IPv4 is mapped to IPv6.
      peers.insert((found->ai_family == AF_INET ? "[::ffff:" : "[") + std::string(ip) + "]:" + port);
    }
  }
  return {peers.begin(), peers.end()};
}

bool Address::is_confidential(const std::vector<std::string>& peers) const {
  return tls || replicas_.empty() || std::all_of(peers.begin(), peers.end(), is_loopback);
}

std::string Address::target(const std::vector<std::string>& peers) const {
  if (replicas_.empty()) return "unix://" + escape(socket_path_);
  std::string list;
  for (const std::string& peer : peers) list += (list.empty() ? "ipv6:" : ",") + peer;
  return list;
}

}  // namespace morphlm
