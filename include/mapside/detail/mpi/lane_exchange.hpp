// LaneExchange: sends one input's lanes to their owners, and takes in what the others send.
//
// Only the calling thread uses MPI. Between rounds, all workers encode what goes out next and
// decode what came in, about a round's bytes at a time.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "../base/lifetime.hpp"
#include "../base/parallel_for.hpp"
#include "../base/sizes.hpp"
#include "inbox.hpp"
#include "mailbox.hpp"
#include "routing_check.hpp"

namespace mapside::detail {

template <class Router, class Mapped>
class LaneExchange : Pinned {
  using Store = typename Mapped::Store;
  using Value = typename Store::Value;
  using Partial = typename Store::Partial;

 public:
  LaneExchange(Communicator& comm, const Control& control, std::size_t round_bytes,
               const Router& router, Mapped& input)
      : comm_(comm),
        control_(control),
        round_bytes_(round_bytes),
        router_(router),
        input_(input),
        mail_(comm, round_bytes, receiver_) {
    // What a record owns is not known run by run, only for all together.
    for (const LaneBlocks* store = input.stores.first(); store != nullptr;
         store = store->next_store)
      heap_share_ += store->heap_bytes();
    heap_share_ = heap_share_ / (input.stores.weight() - heap_share_ + 1) + 1;
  }

  // Lanes for one owner must be sent consecutively.
  void send(std::size_t owner, std::size_t lane) {
    control_.check_cancelled();
    if (input_.offloaded.holds(lane)) {
      encode();
      mail_.address(owner, lane);
      input_.offloaded.SpilledLanes<Store>::drain_earlier(
          lane,
          [&](const Value* run, std::size_t count) { mail_.add_run(run, count, ItemKind::value); },
          [&](const Partial* run, std::size_t count) {
            mail_.add_run(run, count, ItemKind::combiner);
          });
      mail_.flush();
    }
    const auto queue = [&](ItemKind kind) {
      return [=, this](const auto* run, std::size_t count) {
        runs_.push_back({owner, lane, kind, run, count});
        queued_bytes_ += count * sizeof *run * heap_share_;
        if (queued_bytes_ >= round_bytes_) encode();
      };
    };
    for (LaneBlocks* store = input_.stores.first(); store != nullptr; store = store->next_store)
      static_cast<Store*>(store)->peek(lane, queue(ItemKind::value), queue(ItemKind::combiner));
    sent_lanes_.push_back(lane);
  }

  // Returns the bytes sent.
  std::uint64_t finish() {
    encode();
    mail_.finish();
    decode();
    return mail_.sent_bytes();
  }

 private:
  struct Run {
    std::size_t owner;
    std::size_t lane;
    ItemKind kind;
    const void* items;
    std::size_t count;
  };

  // Blocks side by side, each with its header and whom it is for or from.
  struct Blocks {
    struct Entry {
      std::size_t rank;
      BlockHeader header;
      std::size_t offset;  // Of the room for the header, which the payload follows.
    };

    void add(std::size_t rank, const BlockHeader& header, std::string_view payload) {
      entries.push_back({rank, header, bytes.size()});
      bytes.append(sizeof header, '\0').append(payload);
    }

    std::vector<Entry> entries;
    std::basic_string<char, std::char_traits<char>, PageAllocator<char>> bytes;
  };

  struct Encoder : BlockEncoder<Encoder> {
    Encoder(std::size_t block_bytes, Blocks& blocks)
        : BlockEncoder<Encoder>(block_bytes, nullptr), output(blocks) {}

    void write_block(BlockHeader header, char* block) {
      header.link = run->lane;
      output.add(run->owner, header,
                 {block + sizeof header, static_cast<std::size_t>(header.bytes)});
    }

    Blocks& output;
    const Run* run = nullptr;
  };

  struct Receiver {
    void operator()(std::size_t source, const BlockHeader& header, std::string_view payload) const {
      exchange.arrived_.add(source, header, payload);
      if (exchange.arrived_.bytes.size() >= exchange.round_bytes_) exchange.decode();
    }

    LaneExchange& exchange;
  };

  [[nodiscard]] std::size_t workers_for(std::size_t bytes) const noexcept {
    return control_.threads_for(bytes / (128 * kibibyte));
  }

  void encode() {
    const std::size_t parts = workers_for(std::exchange(queued_bytes_, 0));
    if (encoded_.size() < parts) encoded_.resize(parts);
    detail::parallel_for(control_, parts, parts, [&](std::size_t part) {
      Encoder encoder(round_bytes_ / 32, encoded_[part]);
      for (std::size_t i = detail::cut_point(part, runs_.size(), parts);
           i < detail::cut_point(part + 1, runs_.size(), parts); ++i) {
        const Run& run = runs_[i];
        if (encoder.run != nullptr && encoder.run->lane != run.lane) encoder.flush();
        encoder.run = &run;
        if (run.kind == ItemKind::value) {
          encoder.add_run(static_cast<const Value*>(run.items), run.count, run.kind);
        } else {
          encoder.add_run(static_cast<const Partial*>(run.items), run.count, run.kind);
        }
      }
      encoder.flush();
    });
    runs_.clear();
    const auto drop = [](auto* /*run*/, std::size_t /*count*/) {};
    for (const std::size_t lane : sent_lanes_)
      detail::drain_stores<Store>(input_.stores, lane, drop, drop);
    sent_lanes_.clear();
    for (Blocks& blocks : encoded_) {
      for (const auto& entry : blocks.entries) {
        mail_.address(entry.rank, static_cast<std::size_t>(entry.header.link));
        mail_.write_block(entry.header, blocks.bytes.data() + entry.offset);
      }
      blocks.entries.clear();
      blocks.bytes.clear();
    }
  }

  void decode() {
    auto& inbox = input_.offloaded;
    detail::parallel_for(
        control_, inbox.shards(), workers_for(arrived_.bytes.size()), [&](std::size_t shard) {
          Array<Value> values;
          Array<Partial> partials;
          Store& store = inbox.shard(shard).resident();
          for (const auto& entry : arrived_.entries) {
            const BlockHeader& header = entry.header;
            const auto lane = static_cast<std::size_t>(header.link);
            if (inbox.shard_of(lane) != shard) continue;
            const std::string_view payload(arrived_.bytes.data() + entry.offset + sizeof header,
                                           static_cast<std::size_t>(header.bytes));
            const auto checked_index = [&,
                                        index = inbox.index_of(entry.rank, lane)](const auto& key) {
              if (router_.lane(router_.hash(key), key) != lane)
                detail::routing_differs(entry.rank, comm_.rank());
              return index;
            };
            if (static_cast<ItemKind>(header.kind) == ItemKind::value) {
              detail::decode_block(payload, header.items, nullptr, values);
              for (Value& item : values)
                store.push_value(checked_index(ShuffledAccess::key(item)),
                                 ShuffledAccess::key(item), ShuffledAccess::value(item));
            } else {
              detail::decode_block(payload, header.items, nullptr, partials);
              for (Partial& item : partials)
                store.push_combiner(checked_index(item.first), std::move(item.first),
                                    std::move(item.second));
            }
            input_.count(0, header.items);
            inbox.shard(shard).keep_to_limit();
          }
        });
    arrived_.entries.clear();
    arrived_.bytes.clear();
  }

  Communicator& comm_;
  const Control& control_;
  std::size_t round_bytes_;
  const Router& router_;
  Mapped& input_;
  std::size_t heap_share_ = 0;  // How many times its own size a record weighs.

  std::vector<Run> runs_;
  std::vector<std::size_t> sent_lanes_;
  std::size_t queued_bytes_ = 0;
  std::vector<Blocks> encoded_;
  Blocks arrived_;
  Receiver receiver_{*this};
  Mailbox mail_;
};

}  // namespace mapside::detail
