#pragma once

#include "features/reports/page/sheet.h"

namespace assay::reports {

// Writes the directives that stand between paragraphs, such as {{chart:ID}} and {{grid:2}}.
class Blocks {
 public:
  explicit Blocks(Sheet& sheet) : sheet_(sheet) {}

  static bool knows(const Directive& directive);
  // The names that it knows, for a message.
  static std::string names();

  // Gives each scene, as its words, the charts that it and its steps show.
  static void set_stages(std::vector<Directive>& directives);

  // Throws INVALID_ARGUMENT for a directive that is out of place.
  void write(const Directive& directive);
  // Throws INVALID_ARGUMENT for a block that is still open.
  void finish() const;

  bool has_grid() const { return has_grid_; }

 private:
  void open(const Directive& directive);
  void close(const std::string& name);

  Sheet& sheet_;
  std::vector<std::pair<std::string, std::string>> open_;  // Each name, and its closing markup.
  bool has_grid_ = false;
};

// Writes a <figure>, or only the words for a picture that would need the network.
void write_image(Sheet& sheet, std::string_view address, std::string_view caption,
                 bool is_full_bleed);
void write_action(Sheet& sheet, std::string_view label, std::string_view address);

}  // namespace assay::reports
