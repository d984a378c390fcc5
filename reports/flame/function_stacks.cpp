#include "reports/flame/function_stacks.h"

#include <algorithm>

#include "analyzer/packed_map.h"

namespace tmprof {

FunctionStacks::FunctionStacks(const StackView& view, bool fold_flink) : view_(&view) {
  if (!view.symbols) return;
  const Symbols& symbols = *view.symbols;

  owners_.assign(symbols.name_count(), FrameOwner::Native);
  std::vector<bool> seen(symbols.name_count());
  bool merges = fold_flink;  // a profile without line numbers has nothing to merge
  for (std::size_t i = 0; i < symbols.frame_count(); ++i) {
    const std::size_t name = index_of(symbols.frame(static_cast<FrameId>(i)).function);
    merges = merges || seen[name];
    seen[name] = true;
    owners_[name] = std::min(owners_[name], view.owners[i]);
  }

  if (!merges) {
    as_read_ = &symbols;
    return;
  }

  PackedMap<Id> known(symbols.stack_count());
  calls_.reserve(symbols.stack_count());
  by_stack_.reserve(symbols.stack_count());
  for (std::size_t i = 1; i < symbols.stack_count(); ++i) {
    const auto stack = static_cast<StackId>(i);
    Call call{of(symbols.caller(stack)), symbols.frame(symbols.leaf(stack)).function};
    if (fold_flink && call.caller != 0 && owner(call.function) == FrameOwner::Flink &&
        owner(function(call.caller)) == FrameOwner::Flink) {
      call.caller = caller(call.caller);
    }
    const Id id = known.try_emplace(std::uint64_t{call.caller} << 32 | index_of(call.function), calls_.size())
                      .first->second;
    if (id == calls_.size()) calls_.push_back(call);
    by_stack_.push_back(id);
  }
}

}  // namespace tmprof
