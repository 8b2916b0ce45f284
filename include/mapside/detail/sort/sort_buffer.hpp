// SortBuffer: an input that can be read only once, held in memory until it has been sampled.
//
// Each of its blocks is given back as soon as it has been mapped again, so the records are never
// held twice.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../engine/job.hpp"
#include "../shuffle/items.hpp"

namespace mapside::detail {

template <class B, class K, class V>
class SortBuffer : Pinned {
 public:
  template <class Input>
  SortBuffer(B& backend, Input input) : pool_(backend.pool) {
    Job job(backend, Router(backend.plain_layout), 1);
    detail::map_source<K, false>(backend, job, input, NoFunctions<V>{}, {}, nullptr);
    BlockList blocks = job.own_shuffle.take_resident(0, 0);
    std::size_t count = 0;
    for (const Block* block = blocks.first(); block != nullptr; block = block->next) ++count;
    parts_ = Array<Part>::zeroed(count, backend.control.memory);
    for (Part& part : parts_) {
      blocks.move_first_to(part.block);
      part.unread = part.block.first()->count;
      part.end = size_ += part.unread;
    }
  }

  // With `consumes` it must be the last to be read.
  struct Source {
    static constexpr bool serial = false;
    static constexpr bool counts_records = true;

    struct Slice {
      std::size_t first;
      std::size_t items;
    };

    [[nodiscard]] std::size_t size() const noexcept { return buffer->size_; }

    Slice take(std::size_t items) noexcept {
      items = detail::smaller(items, size() - next);
      return {std::exchange(next, next + items), items};
    }

    template <class Sink>
    void read(Slice& slice, Sink& sink) const {
      Part* part = std::partition_point(buffer->parts_.begin(), buffer->parts_.end(),
                                        [&](const Part& each) { return each.end <= slice.first; });
      for (std::size_t at = slice.first, end = at + slice.items; at != end; ++part) {
        const std::size_t count = detail::smaller(end, part->end) - at;
        detail::visit_items<B, K, V>(*part->block.first(), nullptr,
                                     [&](auto* items, std::size_t all, const auto& access) {
                                       sink.add_run(items + all - (part->end - at), count, access);
                                     });
        at += count;
        if (consumes && (part->unread -= count) == 0) part->block.clear(&buffer->pool_);
      }
    }

    const SortBuffer* buffer;
    bool consumes;
    std::size_t next = 0;
  };

 private:
  struct Part {
    BlockList block;
    std::size_t end = 0;  // The records up to there.
    std::atomic<std::size_t> unread = 0;
  };

  SlabPool& pool_;
  Array<Part> parts_;
  std::size_t size_ = 0;
};

}  // namespace mapside::detail
