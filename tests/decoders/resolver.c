/* Preloaded in place of the system's resolver. The file that TEST_HOSTS names has lines of "IP NAME", and is read at
 * each lookup. No other name is known. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int getaddrinfo(const char* host, const char* port, const struct addrinfo* hints, struct addrinfo** found) {
  __typeof__(getaddrinfo)* real = dlsym(RTLD_NEXT, "getaddrinfo");
  struct addrinfo numeric = hints ? *hints : (struct addrinfo){0}, **last = found;
  numeric.ai_flags |= AI_NUMERICHOST;
  if (!real(host, port, &numeric, found)) return 0;
  *found = NULL;
  FILE* hosts = fopen(getenv("TEST_HOSTS"), "r");
  for (char ip[64], name[64]; fscanf(hosts, "%63s %63s", ip, name) == 2;) {
    if (strcmp(name, host) || real(ip, port, &numeric, last)) continue;
    while (*last) last = &(*last)->ai_next;
  }
  fclose(hosts);
  return *found ? 0 : EAI_NONAME;
}

/* With TEST_DISGUISE, 127.0.0.2 is written in hexadecimal. The C++ client then takes it for another machine's address,
 * and yet connects only to this one. */
int getnameinfo(const struct sockaddr* address, socklen_t size, char* host, socklen_t host_size, char* port,
                socklen_t port_size, int flags) {
  __typeof__(getnameinfo)* real = dlsym(RTLD_NEXT, "getnameinfo");
  const int result = real(address, size, host, host_size, port, port_size, flags | NI_NUMERICHOST);
  if (!result && host && getenv("TEST_DISGUISE") && !strcmp(host, "127.0.0.2")) strcpy(host, "7f00:2");
  return result;
}
