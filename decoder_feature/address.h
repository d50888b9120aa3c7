// A server's address, in the forms that proto/ lists, and the targets that gRPC takes for it.
#pragma once

#include <string>
#include <vector>

namespace morphlm {

class Address {
 public:
  // Throws std::runtime_error.
  explicit Address(const std::string& text);

  // Where the server is now, sorted: each IP address of each host, or the socket. Empty if no host is known.
  std::vector<std::string> peers() const;

  // Whether what is sent to `peers` is encrypted, or stays on this machine.
  bool is_confidential(const std::vector<std::string>& peers) const;

  // Some of `peers`, in gRPC's naming scheme.
  std::string target(const std::vector<std::string>& peers) const;

  std::string authority;  // the host that a certificate must name; empty for a socket
  std::string model;
  bool tls = false;

 private:
  struct Endpoint {
    std::string host, port;  // an IPv6 address has no brackets
  };

  bool parse(const std::string& text);

  std::vector<Endpoint> replicas_;
  std::string socket_path_;
};

}  // namespace morphlm
