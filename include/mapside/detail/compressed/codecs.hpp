// gzip through ISA-L, and zstd through libzstd, each way behind one interface.
#pragma once

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <vector>

#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail::compression {

// A frame is what gzip calls a member. A file is any number of them.
class Codec : Pinned {
 public:
  struct Step {
    bool ends_frame = false;  // All of it has been given out, and checked.
    const char* problem = nullptr;
  };

  virtual ~Codec() = default;

  // Removes what it reads from `in`, and what it fills from `out`. Neither has 4 GiB. A compressor
  // ends its frame once it is given nothing.
  virtual Step step(std::string_view& in, std::span<char>& out) = 0;
};

template <class State, class Run>
int run_isal(State& state, std::string_view& in, std::span<char>& out, Run run) {
  // ISA-L does not write to its input.
  state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(in.data()));
  state.avail_in = static_cast<std::uint32_t>(in.size());
  state.next_out = reinterpret_cast<std::uint8_t*>(out.data());
  state.avail_out = static_cast<std::uint32_t>(out.size());
  const int status = run(&state);
  if (status < 0) return status;  // The counts may then be anything.
  in.remove_prefix(in.size() - state.avail_in);
  out = out.last(state.avail_out);
  return status;
}

class GzipReader final : public Codec {
 public:
  GzipReader() noexcept { start_member(); }

  // isal_inflate can read a header too, but loses its place in one that comes in pieces.
  Step step(std::string_view& in, std::span<char>& out) override {
    if (!in_body_) {
      const int status = compression::run_isal(state_, in, out, [&](::inflate_state* state) {
        return ::isal_read_gzip_header(state, &header_);
      });
      if (status == ISAL_END_INPUT) return {};
      if (status != ISAL_DECOMP_OK) return {.problem = "a member has no valid header"};
      in_body_ = true;
    }
    const int status = compression::run_isal(state_, in, out, ::isal_inflate);
    if (status == ISAL_INCORRECT_CHECKSUM) return {.problem = "its checksum is wrong"};
    if (status != ISAL_DECOMP_OK) return {.problem = "its data is invalid"};
    if (state_.block_state != ISAL_BLOCK_FINISH) return {};
    start_member();
    return {.ends_frame = true};
  }

 private:
  void start_member() noexcept {
    ::isal_inflate_init(&state_);
    ::isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    in_body_ = false;
  }

  ::inflate_state state_{};
  ::isal_gzip_header header_{};
  bool in_body_ = false;
};

class GzipWriter final : public Codec {
 public:
  GzipWriter() {
    ::isal_deflate_init(&stream_);
    stream_.gzip_flag = IGZIP_GZIP;
    stream_.level = 2;
    stream_.level_buf = space_.data();
    stream_.level_buf_size = static_cast<std::uint32_t>(space_.size());
  }

  Step step(std::string_view& in, std::span<char>& out) override {
    stream_.end_of_stream = in.empty() ? 1 : 0;
    if (compression::run_isal(stream_, in, out, ::isal_deflate) != COMP_OK)
      return {.problem = "ISA-L failed"};
    return {.ends_frame = stream_.internal_state.state == ZSTATE_END};
  }

 private:
  ::isal_zstream stream_{};
  std::vector<std::uint8_t> space_ = std::vector<std::uint8_t>(ISAL_DEF_LVL2_DEFAULT);
};

template <class Context>
using ZstdContext = std::unique_ptr<Context, std::size_t (*)(Context*)>;

template <class Run>
Codec::Step run_zstd(std::string_view& in, std::span<char>& out, const Run& run) {
  ::ZSTD_inBuffer from{in.data(), in.size(), 0};
  ::ZSTD_outBuffer to{out.data(), out.size(), 0};
  const std::size_t left = run(&to, &from);
  if (::ZSTD_isError(left) != 0) return {.problem = ::ZSTD_getErrorName(left)};
  in.remove_prefix(from.pos);
  out = out.subspan(to.pos);
  return {.ends_frame = left == 0};
}

class ZstdReader final : public Codec {
 public:
  ZstdReader() {
    if (!context_) throw std::bad_alloc();
  }

  Step step(std::string_view& in, std::span<char>& out) override {
    return compression::run_zstd(in, out, [&](::ZSTD_outBuffer* to, ::ZSTD_inBuffer* from) {
      return ::ZSTD_decompressStream(context_.get(), to, from);
    });
  }

 private:
  ZstdContext<::ZSTD_DCtx> context_{::ZSTD_createDCtx(), ::ZSTD_freeDCtx};
};

class ZstdWriter final : public Codec {
 public:
  ZstdWriter() {
    if (!context_) throw std::bad_alloc();
    ::ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  Step step(std::string_view& in, std::span<char>& out) override {
    const auto directive = in.empty() ? ZSTD_e_end : ZSTD_e_continue;
    return compression::run_zstd(in, out, [&](::ZSTD_outBuffer* to, ::ZSTD_inBuffer* from) {
      return ::ZSTD_compressStream2(context_.get(), to, from, directive);
    });
  }

 private:
  ZstdContext<::ZSTD_CCtx> context_{::ZSTD_createCCtx(), ::ZSTD_freeCCtx};
};

}  // namespace mapside::detail::compression
