#pragma once

#include "model/report.h"

namespace kernlint {

// A place in characters, not bytes. The end is the first character after it.
struct Span {
  int column = 0;
  int end_line = 0;
  int end_column = 0;
};

Span span_of(const Report& report, const Location& where);

// For formats that need a file: the finding's place, else the log or profile that is all that the run read.
Location anchor_of(const Report& report, const Finding& finding);

}  // namespace kernlint
