// Usage: fake_program SCENARIO. The tests find the lines that matter by their "site:" comments.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

#include "tests/probe/fake_cuda.h"

namespace {

using fake_cuda::launch;

constexpr const char* blur = "_Z4blurPf";
constexpr const char* scan = "_Z4scanPi";

void plain() {
  for (int round = 0; round < 500; ++round) {
    launch(blur, 64, 256, 2000);  // site: first
    launch(blur, 64, 256, 6000);  // site: second
  }
  launch(scan, 1, 2048);  // site: refused
  fake_cuda::wait();
}

void threads() {
  std::array<std::thread, 8> workers;
  for (std::thread& worker : workers) {
    worker = std::thread([] {
      for (int round = 0; round < 12'500; ++round) launch(blur, 64, 256);  // site: threads
    });
  }
  for (std::thread& worker : workers) worker.join();
}

void graph() {
  const auto captured = fake_cuda::capture(blur);  // site: captured
  for (int replay = 0; replay < 20; ++replay) fake_cuda::launch_graph(captured, blur);
}

void clusters() {
  for (const unsigned blocks_in_cluster : {2, 4, 4}) fake_cuda::launch_clusters(blur, 64, blocks_in_cluster);
  launch(scan, 64, 32);
  fake_cuda::wait();
}

void timeout() {
  launch(blur, 64, 256);
  fake_cuda::launch_fatal(scan, 702);  // site: timeout
  fake_cuda::wait();
  launch(blur, 64, 256);
}

void memory() {
  fake_cuda::release(fake_cuda::allocate(3 << 20));
  fake_cuda::allocate(1 << 20);
  fake_cuda::allocate(std::size_t{2} << 30);  // site: allocation
  launch(blur, 64, 256);
}

void forks() {
  plain();
  if (fork() == 0) std::exit(0);
  if (fork() == 0) execl("/proc/self/exe", "fake_program", "plain", nullptr);
  while (wait(nullptr) > 0) {
  }
}

void killed() {
  plain();
  std::raise(SIGKILL);
}

void quits() {
  plain();
  _exit(0);
}

void fills_the_disk() {
  const rlimit limit{1, 1};
  setrlimit(RLIMIT_FSIZE, &limit);
  plain();
}

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, void (*)()> scenarios{
      {"plain", plain},   {"threads", threads}, {"graph", graph},   {"clusters", clusters}, {"timeout", timeout},
      {"memory", memory}, {"forks", forks},     {"killed", killed}, {"quits", quits},       {"full", fills_the_disk}};
  if (count != 2 || !scenarios.contains(words[1])) return 2;
  fake_cuda::start();
  scenarios.at(words[1])();
  std::puts("done");
}
