#include <cstdio>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "cupti_probe/recorder/recorder.h"

namespace {

using kernlint::recording::RecordError;

constexpr const char* usage = R"(Usage: kernlint-record -o PROFILE [--counters] -- COMMAND [ARGUMENT...]

Runs a command under the CUPTI probe, and exits as the command did.
Read the result with 'kernlint check --profile PROFILE', here or on another machine.

  -o, --output PROFILE  The file to write. %p is the process id, %h the host, %q{NAME} a variable.
  --counters            Also measure achieved occupancy and local-memory traffic.
  -h, --help            Print this text.
  --version             Print the version.
)";

int run(const std::vector<std::string>& words) {
  constexpr std::string_view joined_output = "--output=";
  kernlint::recording::RecordRequest request;
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
    if (*word == "-h" || *word == "--help" || *word == "--version") {
      std::fputs(*word == "--version" ? "kernlint-record " KERNLINT_VERSION "\n" : usage, stdout);
      return 0;
    }
    if (*word == "--counters") {
      request.counters = true;
    } else if (word->starts_with(joined_output)) {
      request.profile = word->substr(joined_output.size());
    } else if (*word == "-o" || *word == "--output") {
      ++word;
      if (word == words.end() || *word == "--") throw RecordError("-o needs the name of the profile");
      request.profile = *word;
    } else {
      throw RecordError("unknown option '" + *word + "'; see 'kernlint-record --help'");
    }
  }
  if (word != words.end() && *word == "--") ++word;
  request.command.assign(word, words.end());
  return leave_as(record(request).end);
}

}  // namespace

int main(int count, char** words) {
  try {
    if (count > 1) return run({words + 1, words + count});
    std::fputs(usage, stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernlint: error: %s\n", error.what());
    if (const auto* refusal = dynamic_cast<const RecordError*>(&error)) return refusal->status;
  }
  return 2;
}
