#include <gmock/gmock.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "cupti_probe/format/recording.h"
#include "cupti_probe/probe/counters.h"
#include "cupti_probe/probe/device_memory.h"
#include "cupti_probe/probe/host_stacks.h"
#include "cupti_probe/probe/kernel_times.h"

namespace kernlint::probe {
namespace {

using recording::Launch;
using testing::ElementsAre;
using testing::HasSubstr;

class Probe : public testing::Test {
 protected:
  const recording::Section& written() {
    for (const auto& [key, line] : tally.take_changes()) text_ += line;
    recording_ = recording::parse_recording(text_);
    return recording_.sections["p"];
  }

  Row& launch(std::uint32_t call, const char* symbol, Number stack = 1) {
    Row& row = tally.row_for({.kernel = tally.kernel_id(symbol), .stack = stack, .grid = {1, 1, 1}});
    times.expect(call, row);
    ++row.count;
    return row;
  }

  void finish(std::uint32_t call, const char* name, std::uint64_t nanoseconds, std::uint64_t node = 0) {
    times.consume({.registersPerThread = 40,
                   .start = 100,
                   .end = 100 + nanoseconds,
                   .gridX = 9,
                   .staticSharedMemory = 512,
                   .correlationId = call,
                   .name = name,
                   .graphNodeId = node});
  }

  Tally tally{"p", {.rows = 8, .shapes_of_a_site = 3}};
  KernelTimes times{tally, 16};

 private:
  std::string text_ = recording::first_line();
  recording::Recording recording_;
};

TEST_F(Probe, RecordsReachTheirOwnSitesInAnyOrder) {
  launch(1, "k", 1);
  launch(2, "k", 2);
  Row& row = launch(3, "k", 1);
  tally.set_local_bytes(row, 64);
  finish(3, "k", 30);
  finish(2, "k", 500);
  finish(1, "k", 10);
  const Launch& first = *written().find<Launch>(1);
  EXPECT_EQ(std::tie(first.count, first.timed, first.total_ns, first.max_ns), std::tuple(2, 2, 40, 30));
  EXPECT_EQ(std::tie(first.registers, first.static_shared, first.local), std::tuple(40, 512, 64));
  EXPECT_EQ(written().find<Launch>(2)->max_ns, 500);
  EXPECT_EQ(written().find<Launch>(2)->local, 64);
}

TEST_F(Probe, RecordsWithNoTimeAndTheProfilersOwnAreNotTimes) {
  launch(1, "k");
  finish(1, "k", 0);
  finish(1, "WaitNs", 80);
  times.consume({.start = 100, .correlationId = 1, .name = "k"});
  EXPECT_EQ(written().all<Launch>().size(), 1);
  EXPECT_EQ(written().find<Launch>(1)->timed, 0);
  EXPECT_TRUE(tally.awaits_times());
}

TEST_F(Probe, ALateRecordIsTimedButNotCountedTwice) {
  launch(1, "k");
  launch(17, "other");  // takes the same place in the ring
  finish(1, "k", 70);
  finish(5, "unseen", 5);
  EXPECT_EQ(written().find<Launch>(2)->timed, 0);
  const Launch late = *written().find<Launch>(3);
  EXPECT_EQ(std::tie(late.count, late.total_ns), std::tuple(0, 70));
  EXPECT_EQ(written().find<Launch>(4)->count, 1);
}

TEST_F(Probe, AGraphsKernelsShareACallAndKeepTheirNodesSites) {
  times.add_graph_node(100, 7);
  times.clone_graph_node(200, 100);
  times.expect_graph(1, 9);
  finish(1, "captured", 10, 200);
  finish(1, "unknown", 20, 201);
  finish(1, "captured", 10, 200);
  const Launch captured = *written().find<Launch>(1);
  EXPECT_EQ(std::tie(captured.key.stack, captured.key.graph, captured.key.grid[0], captured.count),
            std::tuple(7, 1, 9, 2));
  EXPECT_EQ(written().find<Launch>(2)->key.stack, 9);
}

TEST_F(Probe, AFaultsSuspectsAreTheLaunchesNotSeenToFinish) {
  launch(1, "before_the_wait");
  times.note_idle(0, 2);
  launch(3, "finished");
  finish(3, "finished", 10);
  launch(4, "a");
  launch(5, "b");
  launch(6, "a");
  times.blame(0, 1, 700);
  EXPECT_EQ(written().find<recording::Fault>(1)->suspects, 2);
  for (const auto& [id, row] : written().all<Launch>()) EXPECT_EQ(row.fault, id >= 3 ? 1 : 0) << id;
}

TEST_F(Probe, FullTablesLoseDetailButNoLaunch) {
  for (Number stack = 1; stack <= 20; ++stack) {
    for (Number blocks = 1; blocks <= 50; ++blocks)
      ++tally.row_for({.kernel = 1, .stack = stack, .grid = {blocks, 1, 1}}).count;
  }
  Number count = 0;
  for (const auto& [id, row] : written().all<Launch>()) count += row.count;
  EXPECT_EQ(count, 1000);
  EXPECT_LE(written().all<Launch>().size(), 13);
  const Launch folded = *written().find<Launch>(4);
  EXPECT_EQ(std::tie(folded.key.folded, folded.key.stack, folded.count), std::tuple(1, 1, 47));
  EXPECT_THAT(written().find<recording::Problem>(1)->text, HasSubstr("table of launches is full"));
}

TEST_F(Probe, WhatCouldNotBeWrittenIsKeptForLater) {
  Row& row = launch(1, "k");
  Changes unwritten = tally.take_changes();
  ++row.count;
  tally.put_back(std::move(unwritten));
  EXPECT_EQ(written().find<recording::Kernel>(1)->symbol, "k");
  EXPECT_EQ(written().find<Launch>(1)->count, 2);
}

TEST_F(Probe, PeakMemoryFollowsFreesAndContexts) {
  DeviceMemory memory(tally);
  memory.allocate(1, 100, 0, this);
  memory.allocate(2, 50, 0, this);
  memory.release(1);
  memory.allocate(3, 70, 0, this);
  memory.release_context(this);
  memory.allocate(4, 140, 0, this);
  memory.allocate(5, 9, 1, nullptr);
  memory.report_peaks();
  EXPECT_EQ(written().find<recording::Memory>(0)->peak_bytes, 150);
  EXPECT_EQ(written().find<recording::Memory>(1)->peak_bytes, 9);
}

[[gnu::noinline]] Number through_wrapper(HostStacks& stacks, Tally& tally) { return stacks.identify(tally); }

TEST_F(Probe, CallersOfOneWrapperAreToldApartWithOneUnwindingEach) {
  HostStacks stacks;
  std::set<Number> first;
  std::set<Number> second;
  for (int round = 0; round < 100; ++round) {
    first.insert(through_wrapper(stacks, tally));
    second.insert(through_wrapper(stacks, tally));
  }
  EXPECT_THAT(first, ElementsAre(1));
  EXPECT_THAT(second, ElementsAre(2));
  EXPECT_EQ(stacks.unwindings(), 2);
}

struct FakeDevice {
  bool busy = false;
  bool refuses = false;
  int ranges = 0;
};

class FakeProfiler : public RangeProfiler {
 public:
  explicit FakeProfiler(FakeDevice& device) : device_(device) {}
  void mark_work() override {}
  bool marked_work_is_done() override { return !device_.busy; }
  void abandon() override {}

  void open_range() override {
    EXPECT_FALSE(device_.busy) << "this would hang";
    if (device_.refuses) throw std::runtime_error("no permission");
    ++device_.ranges;
  }
  std::optional<RangeFigures> close_range() override {
    EXPECT_FALSE(device_.busy) << "this would hang";
    return RangeFigures{0.25, 64, 32};
  }

 private:
  FakeDevice& device_;
};

class Counting : public Probe {
 protected:
  void run(const char* symbol, bool keeps_running = false) {
    const bool measured = counters.before_call(nullptr, &launch(1, symbol), symbol);
    device.busy = keeps_running;
    counters.after_call(measured, true);
  }

  FakeDevice device;
  Counters counters{tally, [this](CUcontext, int) { return std::make_unique<FakeProfiler>(device); },
                    std::chrono::milliseconds(1)};
};

TEST_F(Counting, OnlyTheFirstLaunchesAreMeasuredAndNoneInACapture) {
  for (int round = 0; round < 10; ++round) run("k");
  run("ncclAllReduce");
  counters.note_capture(true);
  run("captured");
  EXPECT_EQ(device.ranges, 2);
  const Launch row = *written().find<Launch>(1);
  EXPECT_EQ(std::tie(row.sampled, row.occupancy_ppm, row.local_load_bytes), std::tuple(2, 500'000, 128));
}

TEST_F(Counting, AKernelThatWaitsForTheHostIsReadAfterwards) {
  run("waits", true);
  EXPECT_EQ(written().find<Launch>(1)->sampled, 0);
  device.busy = false;
  counters.collect();
  EXPECT_EQ(written().find<Launch>(1)->sampled, 1);
}

TEST_F(Counting, ARangeThatHeldTwoKernelsIsThrownAway) {
  run("waits", true);
  run("beside", true);
  device.busy = false;
  counters.collect();
  for (const auto& [id, row] : written().all<Launch>()) EXPECT_EQ(row.sampled, 0);
  EXPECT_THAT(written().find<recording::Problem>(1)->text, HasSubstr("still running"));
}

TEST_F(Counting, ARefusalIsToldOnceAndLosesNoLaunch) {
  device.refuses = true;
  run("a");
  device.refuses = false;
  run("b");
  EXPECT_EQ(device.ranges, 0);
  EXPECT_THAT(written().find<recording::Problem>(1)->text, HasSubstr("no permission"));
  EXPECT_EQ(written().find<recording::Problem>(1)->loses_launches, 0);
}

}  // namespace
}  // namespace kernlint::probe
