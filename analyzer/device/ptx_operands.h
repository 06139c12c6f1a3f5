#pragma once

#include <cstdint>

#include "device/ptx_lexer.h"
#include "model/ptx.h"

namespace kernlint::ptx {

std::int64_t read_integer(Lexer& lexer);

// A name is a register where it starts with '%', and else a symbol. Constant expressions, which inline assembly
// can hold, are worked out.
Operand read_operand(Lexer& lexer);

}  // namespace kernlint::ptx
