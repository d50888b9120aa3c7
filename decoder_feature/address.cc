#include "address.h"

#include <netdb.h>

#include <memory>
#include <sstream>
#include <stdexcept>
#include <tuple>

namespace morphlm {
namespace {

// ",[IP]:PORT" for each address of the host. A list of gRPC's holds one family, so IPv4 is mapped to IPv6.
std::string resolve(const std::string& host, const std::string& port) {
  if (host.front() == '[') return "," + host + ":" + port;
  addrinfo *first = nullptr, hints{};
  hints.ai_socktype = SOCK_STREAM;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &first)) return "";
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::string list;
  for (const addrinfo* found = first; found; found = found->ai_next) {
    char number[NI_MAXHOST] = "";
    getnameinfo(found->ai_addr, found->ai_addrlen, number, sizeof number, nullptr, 0, NI_NUMERICHOST);
    list += (found->ai_family == AF_INET ? ",[::ffff:" : ",[") + std::string(number) + "]:" + port;
  }
  return list;
}

[[noreturn]] void refuse(const std::string& address) {
  throw std::runtime_error(address + ": expected grpc://HOST:PORT/NAME, grpcs://HOST:PORT/NAME or "
                                     "grpc+unix:///PATH?model=NAME");
}

// What comes before the first `separator`, and what comes after it.
std::pair<std::string, std::string> split(const std::string& text, const std::string& separator) {
  const size_t at = text.find(separator);
  return {text.substr(0, at), at == text.npos ? "" : text.substr(at + separator.size())};
}

}  // namespace

Address::Address(const std::string& text) {
  const auto [scheme, rest] = split(text, "://");
  if (scheme == "grpc+unix") {
    std::tie(target, model) = split(rest, "?model=");
    if (target.empty() || target.front() != '/' || target.find('?') != target.npos) refuse(text);
    target.insert(0, "unix://");  // gRPC undoes %-escapes
    return;
  }
  tls = scheme == "grpcs";
  std::string places;
  std::tie(places, model) = split(rest, "/");
  if ((!tls && scheme != "grpc") || places.empty()) refuse(text);
  if (!model.empty() && model.back() == '/') model.pop_back();
  const bool replicas = places.find(',') != places.npos;
  std::string numeric;
  std::istringstream list(places);
  for (std::string place; std::getline(list, place, ',');) {
    const size_t colon = place.find_last_not_of("0123456789");
    if (colon == place.npos || colon == 0 || place[colon] != ':' || colon + 1 == place.size()) refuse(text);
    if (replicas) numeric += resolve(place.substr(0, colon), place.substr(colon + 1));
  }
  if (replicas && numeric.empty()) throw std::runtime_error(text + ": none of these hosts is known");
  if (replicas) authority = split(places, ",").first;
  target = replicas ? "ipv6:" + numeric.substr(1) : "dns:///" + places;
}

}  // namespace morphlm
