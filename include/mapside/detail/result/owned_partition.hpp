// OwnedPartition: one partition of a result that was a temporary, which it keeps alive.
#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <utility>

namespace mapside::detail {

template <class Result>
class OwnedPartition : public std::ranges::view_interface<OwnedPartition<Result>> {
  using View = decltype(std::declval<Result&>().partition(0));

 public:
  OwnedPartition(Result&& result, std::size_t index)
      : result_(std::make_shared<Result>(std::move(result))), view_(result_->partition(index)) {}

  [[nodiscard]] auto begin() const { return view_.begin(); }
  [[nodiscard]] auto end() const { return view_.end(); }
  [[nodiscard]] auto size() const { return view_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  // The view that an lvalue gives, which lasts only as long as this object.
  operator View() const { return view_; }

 private:
  std::shared_ptr<Result> result_;
  View view_;
};

}  // namespace mapside::detail
