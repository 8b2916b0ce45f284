// A Codec between a file and its reader, or its writer.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "../base/sizes.hpp"
#include "../io/file.hpp"
#include "../io/inflow.hpp"
#include "../io/write_path.hpp"
#include "codecs.hpp"

namespace mapside::detail::compression {

inline constexpr std::size_t buffer_bytes = 128 * kibibyte;

enum class Kind { plain, gzip, zstd, undecided };

// A zstd file may start with a frame that is to be skipped.
inline Kind kind_of(std::string_view start) noexcept {
  const auto is_like = [&](std::string_view magic) {
    return magic.starts_with(start.substr(0, magic.size()));
  };
  if (is_like("\x1f\x8b")) return start.size() < 2 ? Kind::undecided : Kind::gzip;
  const char skipped[] = {static_cast<char>((start[0] & 0x0f) | 0x50), 0x2a, 0x4d, 0x18};
  if (!is_like("\x28\xb5\x2f\xfd") && !is_like({skipped, 4})) return Kind::plain;
  return start.size() < 4 ? Kind::undecided : Kind::zstd;
}

// Of a file that has no more than this. One that is cut within its signature is not text either.
inline Kind kind_of_file(std::string_view start) noexcept {
  if (start == "\x1f") return Kind::gzip;
  const Kind kind = kind_of(start);
  return kind != Kind::undecided ? kind : start.starts_with("\x28\xb5") ? Kind::zstd : Kind::plain;
}

class Decompressing final : public Inflow {
 public:
  Decompressing(std::unique_ptr<Inflow> raw, const std::string& path)
      : raw_(std::move(raw)), path_(path) {
    for (std::size_t got = 1; got != 0 && kind_of(in_) == Kind::undecided;) {
      got = raw_->read(&buffer_[in_.size()], 1, false);
      in_ = {buffer_.get(), in_.size() + got};
    }
    kind_ = kind_of_file(in_);
    if (kind_ == Kind::gzip) codec_ = std::make_unique<GzipReader>();
    if (kind_ == Kind::zstd) codec_ = std::make_unique<ZstdReader>();
  }

  std::size_t read(char* bytes, std::size_t count, bool steady) override {
    if (!codec_) return pass_on(bytes, count, steady);
    std::span<char> out(bytes, count);
    while (!out.empty()) {
      // Tapes and some tools fill a gzip file's last block with zeros.
      if (between_frames_ && kind_ == Kind::gzip)
        in_.remove_prefix(smaller(in_.find_first_not_of('\0'), in_.size()));
      if (!between_frames_ || !in_.empty()) {
        const std::size_t room = out.size();
        const auto [ends_frame, problem] = codec_->step(in_, out);
        if (problem != nullptr) refuse(problem);
        between_frames_ = ends_frame;
        if (!in_.empty() || out.size() != room) continue;
      }
      if (!steady && out.size() != count) break;
      in_ = {buffer_.get(), raw_->read(buffer_.get(), buffer_bytes, false)};
      if (in_.empty() && !between_frames_) refuse("it is cut short");
      if (in_.empty()) break;
    }
    return count - out.size();
  }

 private:
  std::size_t pass_on(char* bytes, std::size_t count, bool steady) {
    const std::size_t held = in_.copy(bytes, count);
    in_.remove_prefix(held);
    return held == count || (held != 0 && !steady)
               ? held
               : held + raw_->read(bytes + held, count - held, steady);
  }

  [[noreturn]] void refuse(const char* problem) const {
    throw std::runtime_error("mapside: cannot decompress the " +
                             std::string(kind_ == Kind::gzip ? "gzip" : "zstd") + " file " +
                             in_quotes(path_) + ": " + problem);
  }

  std::unique_ptr<Inflow> raw_;
  const std::string& path_;
  std::unique_ptr<char[]> buffer_{new char[buffer_bytes]};
  std::string_view in_;  // What is left of the buffer.
  Kind kind_ = Kind::plain;
  std::unique_ptr<Codec> codec_;
  bool between_frames_ = false;
};

inline constexpr Decompression by_content{
    [](std::string_view start) { return kind_of_file(start) != Kind::plain; },
    [](std::unique_ptr<Inflow> raw, const std::string& path) -> std::unique_ptr<Inflow> {
      return std::make_unique<Decompressing>(std::move(raw), path);
    }};

// A Compress (see io/write_path.hpp). If `produce` throws, the frame has no end.
template <class Writer>
void compress(Write write, FunctionRef<void(Write)> produce) {
  const auto codec = std::make_unique<Writer>();
  std::string buffer(buffer_bytes, '\0');
  const auto step = [&](std::string_view& in) {
    std::span<char> out(buffer);
    const auto [ends_frame, problem] = codec->step(in, out);
    if (problem != nullptr)
      throw std::runtime_error(std::string("mapside: cannot compress: ") + problem);
    if (out.size() != buffer.size()) write({buffer.data(), out.data()});
    return ends_frame;
  };
  produce([&](std::string_view text) {
    while (!text.empty()) {
      std::string_view piece = text.substr(0, mebibyte);
      text.remove_prefix(piece.size());
      while (!piece.empty()) step(piece);
    }
  });
  for (std::string_view nothing(buffer.data(), 0); !step(nothing);) continue;
}

}  // namespace mapside::detail::compression
