#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace kernlint {

// An embedded table of comma-separated cells without quoting. Lines that start with '#' are comments, and the first
// other line names the columns. A fault in it is the program's own, and throws std::logic_error.
class DataTable {
 public:
  explicit DataTable(std::string_view embedded_path);

  [[nodiscard]] std::size_t rows() const { return cells_.size() / columns_.size(); }
  [[nodiscard]] std::string_view text(std::size_t row, std::string_view column) const;
  [[nodiscard]] std::optional<double> number(std::size_t row, std::string_view column) const;  // none when empty
  [[nodiscard]] int integer(std::size_t row, std::string_view column) const;

 private:
  std::vector<std::string_view> columns_;
  std::vector<std::string_view> cells_;
};

}  // namespace kernlint
