// The linker's --wrap sends the program's own calls here, and leaves those of libraries alone.
#include "page_faults.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "awkward_types.hpp"

namespace {

long pages_in(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  return static_cast<long>((bytes + page - 1) / page);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the linker chooses these names.
extern "C" {

decltype(::mmap) __real_mmap;
decltype(::munmap) __real_munmap;

void* __wrap_mmap(void* address, std::size_t bytes, int access, int flags, int file, off_t offset) {
  const bool is_event = Fuse::on_allocations.load(std::memory_order_relaxed) ||
                        PageFaults::enabled.load(std::memory_order_relaxed);
  if (is_event && (flags & MAP_ANONYMOUS) != 0 && Fuse::blows()) {
    errno = ENOMEM;
    return MAP_FAILED;
  }
  void* const mapped = __real_mmap(address, bytes, access, flags, file, offset);
  if (mapped != MAP_FAILED)
    PageFaults::live_pages.fetch_add(pages_in(bytes), std::memory_order_relaxed);
  return mapped;
}

int __wrap_munmap(void* address, std::size_t bytes) {
  const int status = __real_munmap(address, bytes);
  if (status == 0) PageFaults::live_pages.fetch_sub(pages_in(bytes), std::memory_order_relaxed);
  return status;
}
}
// NOLINTEND(readability-identifier-naming)
