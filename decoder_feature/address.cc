#include "address.h"

#include <netdb.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <memory>
#include <set>
#include <sstream>
#include <stdexcept>

namespace morphlm {
namespace {

// What comes before the first `separator`, and what comes after it.
std::pair<std::string, std::string> split(const std::string& text, const std::string& separator) {
  const size_t at = text.find(separator);
  return {text.substr(0, at), at == text.npos ? "" : text.substr(at + separator.size())};
}

bool is_made_of(const std::string& text, const std::string& characters) {
  return !text.empty() && text.find_first_not_of(characters) == text.npos;
}

bool is_in_name(unsigned char c) { return c > 127 || std::isalnum(c) || c == '_' || c == '.' || c == '-'; }

// As `places` writes it.
bool is_loopback(const std::string& place) { return place.rfind("[::1]:", 0) == 0 || place.rfind("[::ffff:127.", 0) == 0; }

std::string unescape(const std::string& text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string digits = text.substr(at + 1, 2);
    const bool escaped = text[at] == '%' && digits.size() == 2 && is_made_of(digits, "0123456789abcdefABCDEF");
    plain += escaped ? static_cast<char>(std::stoi(digits, nullptr, 16)) : text[at];
    if (escaped) at += 2;
  }
  return plain;
}

std::string escape(const std::string& path) {
  std::string escaped;
  for (const unsigned char c : path) {
    char code[4];
    std::snprintf(code, sizeof code, c == '/' || (c < 128 && is_in_name(c)) ? "%c" : "%%%02X", c);
    escaped += code;
  }
  return escaped;
}

}  // namespace

Address::Address(const std::string& text) {
  if (parse(text)) return;
  throw std::runtime_error(text + ": expected grpc://HOST:PORT/NAME, grpcs://HOST:PORT/NAME or "
                                  "grpc+unix:///PATH?model=NAME");
}

bool Address::parse(const std::string& text) {
  const auto [scheme, rest] = split(text, "://");
  if (scheme == "grpc+unix") {
    const auto [path, name] = split(rest, "?model=");
    socket_path_ = unescape(path);
    model = unescape(name);
    return path.size() > 1 && path.front() == '/' && path.find('?') == path.npos;
  }
  const auto [hosts, path] = split(rest, "/");
  const auto [name, surplus] = split(path, "/");
  tls = scheme == "grpcs";
  model = unescape(name);
  authority = split(hosts, ",").first;
  std::istringstream list(hosts + ",");
  for (std::string replica; std::getline(list, replica, ',');) {
    if (!add_replica(replica)) return false;
  }
  return (tls || scheme == "grpc") && surplus.empty();
}

bool Address::add_replica(const std::string& text) {
  const size_t colon = text.rfind(':');
  if (colon == text.npos || colon == 0) return false;
  const bool bracketed = text.front() == '[' && text[colon - 1] == ']';
  const std::string host = text.substr(bracketed, colon - 2 * bracketed), port = text.substr(colon + 1);
  replicas_.push_back({host, port});
  return (bracketed ? is_made_of(host, "0123456789abcdefABCDEF:.") : std::all_of(host.begin(), host.end(), is_in_name)) &&
         is_made_of(port, "0123456789") && port.size() <= 5 && std::stoi(port) < 1 << 16;
}

std::vector<std::string> Address::places() const {
  if (replicas_.empty()) return {socket_path_};
  std::set<std::string> places;
  for (const auto& [host, port] : replicas_) {
    addrinfo *first = nullptr, hints{};
    hints.ai_socktype = SOCK_STREAM;
    if (getaddrinfo(host.c_str(), nullptr, &hints, &first)) continue;
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
    for (const addrinfo* found = first; found; found = found->ai_next) {
      char ip[NI_MAXHOST] = "";
      getnameinfo(found->ai_addr, found->ai_addrlen, ip, sizeof ip, nullptr, 0, NI_NUMERICHOST);
      // A list of gRPC's holds one family, so IPv4 is mapped to IPv6.
      places.insert((found->ai_family == AF_INET ? "[::ffff:" : "[") + std::string(ip) + "]:" + port);
    }
  }
  return {places.begin(), places.end()};
}

bool Address::keeps_secrets(const std::vector<std::string>& places) const {
  return tls || replicas_.empty() || std::all_of(places.begin(), places.end(), is_loopback);
}

std::string Address::target(const std::vector<std::string>& places) const {
  if (replicas_.empty()) return "unix://" + escape(socket_path_);
  std::string list;
  for (const std::string& place : places) list += (list.empty() ? "ipv6:" : ",") + place;
  return list;
}

}  // namespace morphlm
