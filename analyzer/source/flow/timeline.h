#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <utility>
#include <vector>

#include "source/flow/machine.h"

namespace kernlint::flow {

// The order of launches, waits, status checks and clock readings along the paths of one walk.
class Timeline {
 public:
  struct Fate {
    int time = 0;
    bool checked = false;  // some path reads its status, or may
    bool timed_by_events = false;
    std::optional<std::pair<clang::SourceRange, clang::SourceRange>> unsynchronized;  // the two readings
  };

  explicit Timeline(Machine& machine) : machine_(machine) {}

  // Returns the launch's number.
  int launch(bool checked);
  void wait() { machine_.now.waited = ++time_; }
  void check_status();

  // Returns the reading's number, which is never 0.
  int read_clock(clang::SourceRange where);
  // The program takes the difference of two readings.
  void measure(int first, int second);

  void record_event(const Term* event) { events_[event] = ++time_; }
  void measure_events(const Term* start, const Term* stop);

  [[nodiscard]] const Fate& fate(int launch) const { return fates_[launch]; }

 private:
  struct Reading {
    clang::SourceRange where;
    int time = 0;
    int waited = 0;
    const History* history = nullptr;
  };

  Machine& machine_;
  int time_ = 0;
  std::vector<Fate> fates_;
  std::vector<Reading> readings_;
  llvm::DenseMap<const Term*, int> events_;
};

}  // namespace kernlint::flow
