// PairSource: two columns of Arrow batches as keys and values, read by column and not copied to
// rows. If the keys are text with a dictionary, a sink that can combine by code gets codes, so that
// strings are hashed once each and not once a row.
//
// A dictionary may repeat a key or hold nulls, and a key's records must stay in order, so equal
// keys get one code: the first of their indices. That is worked out once for each dictionary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../key_traits.hpp"
#include "../base/sizes.hpp"
#include "../engine/dense_table.hpp"
#include "../input/access.hpp"
#include "../input/input_traits.hpp"
#include "../input/zip_iterator.hpp"
#include "../table/row_index.hpp"
#include "decoder.hpp"
#include "dictionaries.hpp"

namespace mapside::detail::arrow {

// The keys and codes of one dictionary, shared by the batches that have it. T is the column's type,
// and keys are compared as Ks. A null index counts as one more entry, after the last.
template <class T, class K>
class Coding {
 public:
  static constexpr std::uint32_t refused = ~std::uint32_t{0};  // A null, where T has none.

  // The first worker to come does the work, from its own batch.
  static const Coding& of(const Column& column, const Piece& piece) {
    const std::lock_guard lock(piece.note->mutex);
    if (!piece.note->coding) piece.note->coding = std::make_shared<Coding>(column, **piece.batch);
    return *static_cast<const Coding*>(piece.note->coding.get());
  }

  Coding(const Column& column, const ArrowArray& batch) {
    const std::size_t size = dictionary_size(column, batch);
    keys.assign(size + 1, {});
    codes.assign(size + 1, refused);
    RowIndex<K> seen(size + 1, nullptr);
    const auto key_of = [&](std::uint32_t index) -> decltype(auto) {
      return detail::lookup_form<K>(keys[index]);
    };
    const auto add = [&](std::size_t index, Entry entry) {
      if (entry) keys[index] = std::string(*entry);
      if (entry || Optional<T>) codes[index] = seen.add(static_cast<std::uint32_t>(index), key_of);
      codes_are_indices &= codes[index] == index || (index == size && !Optional<T>);
    };
    arrow::for_each_entry(column, batch, add);
    add(size, std::nullopt);
  }

  using Key = std::conditional_t<Optional<T>, std::optional<std::string>, std::string>;

  std::vector<Key> keys;
  std::vector<std::uint32_t> codes;
  bool codes_are_indices = true;
};

template <class... Ts>
using ColumnsIterator = ZipIterator<std::tuple<Cell<const Ts*, false>...>, const Ts*...>;

// Reader is a FormatReader, whose decoders are PieceDecoders. Keys are read as Ts and kept as Ks.
template <class Reader, class T, class V, class K>
class PairSource {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_records = Reader::counts_elements;
  static constexpr bool coded = cell::Text<cell::ValueOf<T>>;
  using Slice = typename Reader::Slice;

  PairSource(typename Reader::Request request, const ReadTerms& terms)
      : reader_(with_notes(std::move(request)), terms, true) {}

  [[nodiscard]] std::size_t size() const noexcept { return reader_.size(); }
  Slice take(std::size_t items) { return reader_.take(items); }
  void throw_earlier_error() const { reader_.throw_earlier_error(); }

  template <class Sink>
  void read(Slice& slice, Sink& sink) const {
    constexpr bool takes_codes = coded && requires(CodedRows rows, Access access) {
      sink.add_coded_run(rows, std::size_t{}, access, Dictionary{});
    };
    Arrays run(reader_.request().columns);
    typename Reader::Steps steps(reader_, slice);
    do {
      const std::size_t count = steps.next([&](auto& decoder, ReportBadRow report) {
        return decoder.decode([&](const RowSpan& rows) { run.read(rows, takes_codes); }, report);
      });
      if (count == 0) {
        if constexpr (!counts_records) sink.end_items(0);
      } else if (run.coding == nullptr) {
        sink.add_run(ColumnsIterator<T, V>{0, run.keys, run.values}, count, PairAccess<K, true>{});
      } else if constexpr (takes_codes) {
        sink.add_coded_run(CodedRows(0, run.codes, run.indices, run.values), count,
                           Access{run.coding->keys.data()},
                           Dictionary{.identity = run.identity, .size = run.coding->codes.size()});
      }
    } while (steps.have_more());
    if constexpr (!counts_records) sink.end_items(slice.items);
  }

 private:
  using Codes = Coding<T, K>;
  using CodedRows = ColumnsIterator<std::uint32_t, std::uint32_t, V>;

  // The key comes from the row's own index, since of equal keys the first seen is kept.
  struct Access {
    static constexpr bool rereadable = true;

    MAPSIDE_ALWAYS_INLINE static std::uint32_t code(const auto& row) noexcept {
      return std::get<0>(row);
    }
    MAPSIDE_ALWAYS_INLINE decltype(auto) key(const auto& row) const {
      return detail::lookup_form<K>(keys[std::get<1>(row)]);
    }
    MAPSIDE_ALWAYS_INLINE static const V& value(const auto& row) noexcept {
      return std::get<2>(row);
    }

    const typename Codes::Key* keys;
  };

  // One run of rows. It has either keys, or a coding with codes and indices.
  struct Arrays {
    explicit Arrays(const cell::Selection& columns) noexcept : asked(columns) {}

    void read(const RowSpan& rows, [[maybe_unused]] bool takes_codes) {
      coding = nullptr;
      if constexpr (coded) {
        if (takes_codes && rows.piece.note && !asked.members[0].parser.read)
          encode(rows.columns[0], rows.piece, rows.count);
      }
      if (coding == nullptr) keys = read_column(0, rows, key_space);
      values = read_column(1, rows, value_space);
    }

    template <class Cell>
    const Cell* read_column(std::size_t index, const RowSpan& rows,
                            std::unique_ptr<Cell[]>& space) {
      const Column& column = rows.columns[index];
      const cell::Parser& parser = asked.members[index].parser;
      if (const Cell* cells = nullptr;
          !parser.read &&
          (cells = column.in_place<Cell>(**rows.piece.batch, rows.piece.first, rows.count)))
        return cells;
      if (!space) space = std::make_unique<Cell[]>(run_length);
      const cell::Target target{reinterpret_cast<char*>(space.get()), sizeof(Cell), &parser,
                                &message};
      (parser.read ? Cells::convert_parsed : Cells::convert<Cell>)(column, rows, target);
      return space.get();
    }

    void encode(const Column& column, const Piece& piece, std::size_t count) {
      if (std::exchange(identity, piece.note->identity) != piece.note->identity)
        latest = &Codes::of(column, piece);
      coding = latest;
      codes = indices = coding->codes_are_indices
                            ? column.plain_indices(**piece.batch, piece.first, count)
                            : nullptr;
      if (codes != nullptr) return;
      std::size_t found[run_length];
      column.read_indices(**piece.batch, piece.first, count, found);
      const std::size_t null_index = coding->codes.size() - 1;
      for (std::size_t i = 0; i < count; ++i) {
        index_space[i] = static_cast<std::uint32_t>(detail::smaller(found[i], null_index));
        code_space[i] = coding->codes[index_space[i]];
        if (code_space[i] == Codes::refused) column.refuse_null();
      }
      codes = code_space;
      indices = index_space;
    }

    const cell::Selection& asked;
    std::string message;
    const T* keys = nullptr;
    const V* values = nullptr;
    const Codes* coding = nullptr;
    const std::uint32_t* codes = nullptr;
    const std::uint32_t* indices = nullptr;
    std::size_t identity = 0;  // Of the latest coding.
    const Codes* latest = nullptr;
    std::unique_ptr<T[]> key_space;
    std::unique_ptr<V[]> value_space;
    std::uint32_t code_space[run_length];
    std::uint32_t index_space[run_length];
  };

  static auto with_notes(typename Reader::Request request) {
    request.coded = coded;
    return request;
  }

  Reader reader_;
};

// A range of such rows is read by a PairSource, from its mapside_request().
template <class Rows>
inline constexpr bool are_two_columns = false;
template <class T, class V>
inline constexpr bool are_two_columns<TypedRows<std::tuple<T, V>>> =
    cell::ReadBy<Cells, T> && cell::ReadBy<Cells, V>;

template <class Rows>
concept ByColumn = requires(Rows rows) {
  rows.mapside_request();
  requires are_two_columns<typename ElementsOf<Rows>::Typed>;
};

}  // namespace mapside::detail::arrow

namespace mapside::detail {

template <class In, arrow::ByColumn Rows>
struct InputTraits<In, Rows> {
  using Key = std::tuple_element_t<0, std::ranges::range_value_t<Rows>>;
  using Value = std::tuple_element_t<1, std::ranges::range_value_t<Rows>>;
  using Keys = Provenance<EndingOf<In>>;
  using Values = Keys;

  template <class K>
  static auto source(In& input, Checked proof) {
    return arrow::PairSource<ElementsOf<In>, Key, Value, K>(input.mapside_request(), proof.terms);
  }
};

}  // namespace mapside::detail
