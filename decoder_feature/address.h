// A server's address, in the forms that proto/ lists, as gRPC needs it.
#pragma once

#include <string>

namespace morphlm {

struct Address {
  // Throws std::runtime_error. Looks up the hosts of a list of replicas, since gRPC takes only numbers there.
  explicit Address(const std::string& text);

  std::string target;     // in gRPC's naming scheme
  std::string authority;  // the host that a certificate must name, if `target` does not give it
  std::string model;
  bool tls = false;
};

}  // namespace morphlm
