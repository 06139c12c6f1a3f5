#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <random>
#include <string>
#include <vector>

namespace kernlint {

// Writes random host functions `void caseN(int a, int b, unsigned c)` that call `LAUNCH(grid, block, shared)`, once
// on a line at most. A seed gives the same code with every standard library.
class HostCodeGenerator {
 public:
  explicit HostCodeGenerator(unsigned seed) : random_(seed) {}

  // What the functions use. `stir`, `keep` and `poke` are left undefined.
  static constexpr const char* support = R"(
struct Box { int low = 3; unsigned high = 40; short narrow = 7; int span() const { return int(high) - low; } };
int stir(int* value);
void keep(int* value);
void poke();
int shared_global;
static int private_global = 5;
template <class T> static T least(T x, T y) { return y < x ? y : x; }
static int ceil_div(int x, int y) { return (x + y - 1) / y; }
static void grow(Box& box, int by) { if (by < 0) return; box.low += by & 7; box.high *= 2; private_global++; }
static int classify(int x) { if (x < 0) return 32; switch (x % 3) { case 0: return 64; case 1: break; default: x += 2; } return x; }
)";

  std::string function(int number) {
    loops_ = 0;
    std::string code = fmt::format("void case{}(int a, int b, unsigned c) {{\n", number);
    // Some have no unknown inputs, so that long chains of exact values are tried too.
    if (below(4) == 0) code += fmt::format("a = {}; b = {}; c = {};\n", below(300), below(9), below(70000));
    code +=
        "int i = 64, j = a; unsigned u = 256; long l = b; size_t z = 1000; unsigned char n = 200; bool f = b > 2;\n"
        "int t[4] = {32, 96, 256, 1024}; Box box, spare; int* p = &i; private_global = 5;\n";
    return code + statements(10, 3) + launch() + "keep(nullptr);\n}\n";
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string one_of(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  std::string number() {
    return one_of({"0", "1", "2", "3", "7", "16", "32", "100", "255", "256", "1024", "65535", "-1", "31u", "4096L"});
  }

  std::string divisor() { return one_of({"2", "3", "16", "32", "256", "7u", "100L"}); }

  std::string place() {
    return one_of({"i", "j", "u", "l", "z", "n", "a", "box.low", "box.high", "box.narrow", "*p", "t[1]", "t[c % 4]",
                   "t[i & 3]", "shared_global", "private_global"});
  }

  // Fills each hole from left to right: @ an expression, ? a condition, $ a place, # a number, ` a divisor.
  std::string fill(const std::string& pattern, int depth) {
    std::string text;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      const char next = pattern[i];
      if (next == '\\') {
        text += pattern[++i];
      } else if (next == '@') {
        text += expression(depth);
      } else if (next == '?') {
        text += condition(depth);
      } else if (next == '$') {
        text += place();
      } else if (next == '#' || next == '`') {
        text += next == '#' ? number() : divisor();
      } else {
        text += next;
      }
    }
    return text;
  }

  std::string expression(int depth) {
    if (depth <= 0 || below(4) == 0) return fill(one_of({"$", "$", "$", "#", "a", "b", "c", "box.span()", "f"}), 0);
    return fill(one_of({"(@ + @)",
                        "(@ - @)",
                        "(@ * #)",
                        "(@ * @)",
                        "(@ / `)",
                        "(@ % `)",
                        "(@ & #)",
                        "(@ & ~31)",
                        "(@ | #)",
                        "(@ ^ @)",
                        "(@ >> 3)",
                        "(unsigned(@) << (b & 7))",
                        "(? \\? @ : @)",
                        "least<int>(@, @)",
                        "std::max<long>(@, #)",
                        "std::min<unsigned>(@, #)",
                        "ceil_div(@, 32)",
                        "classify(@)",
                        "short(@)",
                        "unsigned(@)",
                        "int(@)",
                        "size_t(@)",
                        "(- @)",
                        "(~@)",
                        "int(?)"}),
                depth - 1);
  }

  std::string condition(int depth) {
    if (depth > 0 && below(4) == 0) return fill(one_of({"(? && ?)", "(? || ?)", "!?"}), depth - 1);
    return fill(one_of({"($ < #)", "($ > #)", "(@ <= @)", "(@ >= #)", "($ == #)", "(@ != @)", "($ % ` == 0)", "f",
                        "(b > 2)", "(a < 100)"}),
                depth - 1);
  }

  std::string launch() { return fill(one_of({"LAUNCH($, $, $);\n", "LAUNCH(@, @, @);\n", "LAUNCH(a, b, c);\n"}), 2); }

  std::string loop(int depth) {
    const std::string k = fmt::format("k{}", loops_++);
    const std::string head =
        one_of({"for (int K = 0; K < 3; ++K) {", "for (int K = 1; K < 300; K += 2) {", "for (int K = 0; K < b; K++) {",
                "for (unsigned K = c; K > 1; K /= 16) {", "for (int K : t) {", "for (int K = b; K >= 0; K -= 3) {",
                "for (int K = 32; K < a && K < 1024; K *= 2) {"});
    std::string text;
    for (const char next : head) text += next == 'K' ? k : std::string(1, next);
    text += fill(one_of({"\n$ = " + k + ";\n", "\n$ += " + k + ";\n", "\n"}), 1);
    text += fill(one_of({"if (?) break;\n", "if (?) continue;\n", "", ""}), 1);
    return text + statements(2, depth - 1) + "}\n";
  }

  std::string compound(int depth) {
    std::string text;
    const auto add = [&](const std::string& pattern, int count) {
      text += fill(pattern, 2);
      text += statements(count, depth - 1);
    };
    switch (below(6)) {
      case 0:
      case 1:
        return loop(depth);
      case 2:
        add("switch (int(@) % 4) {\ncase 0:\n", 1);
        add("case 1:\n", 1);
        add("break;\ncase 2:\n", 1);
        add(one_of({"break;\ndefault:\n", ";\n"}), 1);
        return text + "}\n";
      case 3:
        add("[&] {\n", 2);
        return text + "}();\n";
      default:
        add("if (?) {\n", 2);
        add(one_of({"} else {\n", "} else if (?) {\n", "return;\n} else {\n"}), 1);
        return text + "}\n";
    }
  }

  std::string statements(int count, int depth) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      const std::size_t kind = below(10);
      if (kind < 3 && depth > 0) {
        text += compound(depth);
      } else if (kind < 5) {
        text += launch();
      } else {
        text += fill(one_of({"$ = @;", "$ = @;", "$ = #;", "$ += @;", "$ *= 2;", "$ /= `;", "$++;", "--$;", "f = ?;",
                             "if (?) return;", "if (i > 1024) i = 1024;", "p = ? \\? &j : &t[2];", "grow(box, @);",
                             "std::swap(i, j);", "spare = box;", "if (?) box = spare;", "j = stir(p);", "keep(&j);",
                             "poke();"}),
                     2) +
                "\n";
      }
    }
    return text;
  }

  std::mt19937 random_;
  int loops_ = 0;
};

}  // namespace kernlint
