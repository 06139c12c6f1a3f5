#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kernlint::ptx {

// A .loc directive. `file` is a key of Module::files.
struct Position {
  int file = 0;
  int line = 0;
  int column = 0;
  std::optional<std::size_t> inlined_at;  // index into Function::positions
};

struct Operand {
  enum class Kind { reg, integer, real, symbol, address, list };
  Kind kind = Kind::reg;
  std::string name;            // "%r1", "%tid.x", a label or symbol; for an address, its base
  std::int64_t value = 0;      // an integer, a real's bits, or an address's offset
  bool negated = false;        // "!%p1"
  std::vector<Operand> items;  // "{%f1, %f2}", "(param0, param1)", "%r1|%p1"
};

struct Instruction {
  std::string opcode;                  // "ld"
  std::vector<std::string> modifiers;  // "local", "v4", "f32"
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  std::optional<std::size_t> position;  // index into Function::positions
};

struct Variable {
  std::string name;
  std::string space;  // "param", "local", "shared"
  std::int64_t bytes = 0;
  std::int64_t alignment = 1;
};

struct Function {
  std::string symbol;
  bool entry = false;
  bool defined = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<Variable> variables;
  std::map<std::string, std::vector<std::int64_t>> directives;  // "maxntid", "minnctapersm", "maxnreg"
  std::vector<Instruction> instructions;
  std::map<std::string, std::size_t> labels;  // the index of the instruction that follows each
  std::vector<Position> positions;
};

struct Module {
  std::string target;
  std::map<int, std::string> files;
  std::vector<Function> functions;
};

}  // namespace kernlint::ptx
