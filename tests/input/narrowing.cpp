// Each marked line must draw the compiler's own conversion warning, even with mapside as a system
// header. tests/misuse/CMakeLists.txt looks for the marks in its output.
#include <mapside/aggregates.hpp>
#include <mapside/by_key.hpp>
#include <vector>

void narrow(long long wide) {
  const auto emit_wide = [&](int /*chunk*/, auto& emit) {
    emit(wide, 1);  // emitted key
    emit(1, wide);  // emitted value
  };
  (void)mapside::count_by_key(mapside::emit_from<int, int>(std::vector{0}, emit_wide));

  auto counts = mapside::count_by_key(mapside::pushed<int, int>);
  counts.push(wide, 1);  // pushed key
  counts.push(1, wide);  // pushed value

  auto sums = mapside::aggregate_by_key(mapside::pushed<int, int>, mapside::agg::count());
  sums.push(wide, 1);  // aggregated key
}
