#include "core/mapping.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "core/hash.h"

namespace morphlm {
namespace {

uint64_t head_of(const char* contents, size_t size) { return checksum({contents, std::min<size_t>(size, 4096)}); }

// Makes `pages` a private, read-only copy of the file.
bool fill(char* pages, size_t size, int descriptor) {
#ifdef MADV_HUGEPAGE
  madvise(pages, size, MADV_HUGEPAGE);
#endif
  for (size_t done = 0; done < size;) {
    const ssize_t got = pread(descriptor, pages + done, std::min<size_t>(size - done, 1 << 30), done);
    if (got == 0) errno = ESTALE;
    if (got <= 0 && errno != EINTR) return false;
    done += std::max<ssize_t>(got, 0);
  }
  return mprotect(pages, size, PROT_READ) == 0;
}

}  // namespace

#ifdef __linux__

// The guards that hold a lease. All that the signal and fork handlers call is async-signal-safe.
class Leases {
 public:
  static bool add(MappingGuard& guard, int descriptor) {
    static const Leases handlers;
    lock();
    const bool heard = !sigismember(&mask_, SIGURG);
    if (heard && (guard.lease_ = take(descriptor)) >= 0) {
      guard.next_ = first_;
      first_ = &guard;
    }
    const bool added = guard.lease_ >= 0;
    unlock();
    return added;
  }

  static void remove(MappingGuard& guard) {
    lock();
    MappingGuard** link = &first_;
    while (*link && *link != &guard) link = &(*link)->next_;
    if (*link) *link = guard.next_;
    if (guard.lease_ >= 0) close(guard.lease_);
    unlock();
  }

 private:
  // SIGURG is ignored by default, so it harms no process that has reset its handlers.
  Leases() {
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    sigaction(SIGURG, &action, &previous_);
    pthread_atfork(lock, unlock, in_child);
  }

  ~Leases() {  // a plug-in may be unloaded
    struct sigaction current;
    if (!sigaction(SIGURG, nullptr, &current) && current.sa_sigaction == on_signal) sigaction(SIGURG, &previous_, nullptr);
  }

  // A lease belongs to one opening of a file, and ends when that is closed in every process. So the file is opened anew.
  static int take(int descriptor) {
    char name[32] = "/proc/self/fd/";
    std::to_chars(name + std::strlen(name), name + sizeof name - 1, descriptor);
    const int lease = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (lease < 0 || (fcntl(lease, F_SETSIG, SIGURG) == 0 && fcntl(lease, F_SETLEASE, F_RDLCK) == 0)) return lease;
    close(lease);
    return -1;
  }

  // The kernel lets a writer wait for 45 s. A process that was stopped for longer has lost its model.
  static void give_up(MappingGuard& guard) {
    if (!guard.copy_from(guard.lease_)) {
      [[maybe_unused]] const auto written = write(STDERR_FILENO, guard.last_words_.data(), guard.last_words_.size());
      _exit(1);
    }
    close(guard.lease_);
    guard.lease_ = -1;
  }

  static void on_signal(int signal, siginfo_t* info, void* context) {
    const int saved = errno;
    lock();
    for (MappingGuard* guard = first_; guard; guard = guard->next_) {
      if (guard->lease_ >= 0 && fcntl(guard->lease_, F_GETLEASE) == F_UNLCK) give_up(*guard);
    }
    unlock();
    errno = saved;
    if (previous_.sa_handler == SIG_DFL || previous_.sa_handler == SIG_IGN) return;
    previous_.sa_flags & SA_SIGINFO ? previous_.sa_sigaction(signal, info, context) : previous_.sa_handler(signal);
  }

  // The parent's lease signals only the parent, but holds writers back until the child has its own.
  static void in_child() {
    for (MappingGuard* guard = first_; guard; guard = guard->next_) {
      if (guard->lease_ < 0) continue;
      if (const int own = take(guard->lease_); own < 0) {
        give_up(*guard);
      } else {
        close(guard->lease_);
        guard->lease_ = own;
      }
    }
    unlock();
  }

  // Blocks the signal too, lest its handler wait for the thread that it runs on.
  static void lock() {
    sigset_t urgent, before;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    pthread_sigmask(SIG_BLOCK, &urgent, &before);
    while (locked_.exchange(true, std::memory_order_acquire)) sched_yield();
    mask_ = before;
  }

  static void unlock() {
    const sigset_t before = mask_;
    locked_.store(false, std::memory_order_release);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  static inline std::atomic<bool> locked_{false};
  static inline sigset_t mask_;  // of the thread that holds the lock, before it did
  static inline MappingGuard* first_ = nullptr;
  static inline struct sigaction previous_;
};

// Other threads may be reading, so the copy takes the mapping's place in one step.
bool MappingGuard::copy_from(int descriptor) const {
  void* copy = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return false;
  char* pages = static_cast<char*>(copy);
  if (fill(pages, size_, descriptor) && (lease_ < 0 || head_of(pages, size_) == head_) &&
      mremap(copy, size_, size_, MREMAP_MAYMOVE | MREMAP_FIXED, address_) != MAP_FAILED) {
    return true;
  }
  munmap(copy, size_);
  return false;
}

#else

class Leases {
 public:
  static bool add(MappingGuard&, int) { return false; }
  static void remove(MappingGuard&) {}
};

bool MappingGuard::copy_from(int descriptor) const {
  return mmap(address_, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0) != MAP_FAILED &&
         fill(address_, size_, descriptor);
}

#endif

MappingGuard::MappingGuard(const std::string& path, int descriptor, void* address, size_t size, bool or_copy)
    : last_words_("error: " + path + ": was written over while in use. Replace a model with mv, not cp.\n"),
      address_(static_cast<char*>(address)),
      size_(size) {
  char head[4096];
  head_ = head_of(head, std::max<ssize_t>(pread(descriptor, head, std::min(size, sizeof head), 0), 0));
  const bool leased = Leases::add(*this, descriptor);
  struct stat status;
  if (fstat(descriptor, &status) != 0 || static_cast<size_t>(status.st_size) < size) {
    Leases::remove(*this);
    throw FileError(path + ": changed while it was being opened. Try again.");
  }
  if (!leased && or_copy && !copy_from(descriptor)) throw FileError(path + ": cannot be read: " + std::strerror(errno));
}

MappingGuard::~MappingGuard() { Leases::remove(*this); }

Mapping::Mapping(const std::string& path) {
  const struct Opened {
    int descriptor;
    ~Opened() { close(descriptor); }
  } file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status;
  if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0) throw FileError(path + ": " + std::strerror(errno));
  if (!S_ISREG(status.st_mode)) throw FileError(path + ": is not a regular file");
  const size_t size = status.st_size;
  if (!size) throw FileError(path + ": is empty");
  int flags = MAP_SHARED;
#ifdef MAP_POPULATE
  flags |= MAP_POPULATE;  // a model's checksums read every page anyway
#endif
  void* address = mmap(nullptr, size, PROT_READ, flags, file.descriptor, 0);
  if (address == MAP_FAILED) throw FileError(path + ": cannot be mapped: " + std::strerror(errno));
  pages_ = {static_cast<char*>(address), Unmap{size}};
  guard_ = std::make_unique<MappingGuard>(path, file.descriptor, address, size);
}

void Mapping::Unmap::operator()(char* address) const { munmap(address, size); }

}  // namespace morphlm
