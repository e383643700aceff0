#include "target/toml_tables.hpp"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {

class TomlMerger {
 public:
  TomlMerger(TomlTables& tables, const std::string& file_name, std::string_view document)
      : tables_(tables), file_name_(file_name), document_(document) {}

  void run() {
    if (document_.starts_with("\xff\xfe") || document_.starts_with("\xfe\xff")) {
      throw UsageError(file_name_ + ": the file is UTF-16; save it as UTF-8");
    }
    if (document_.starts_with("\xef\xbb\xbf")) document_.remove_prefix(3);
    toml::table root;
    try {
      root = toml::parse(document_);
    } catch (const toml::parse_error& error) {
      throw UsageError(
          text("{}:{}: {}", file_name_, error.source().begin.line, error.description()));
    }
    if (const toml::node* format = root.get("format")) check_format(*format);
    for (const auto& [key, node] : root) {
      const std::string name = lower(key.str());
      if (name == "format" || name == "sources") continue;
      if (!has(tables_.table_names_, name)) {
        fail(node, text("'{}' is not a known table{}", key.str(),
                        did_you_mean(name, tables_.table_names_)));
      }
      merge_table(name, node);
    }
  }

 private:
  std::string where(const toml::node& node) const {
    return file_name_ + ":" + std::to_string(node.source().begin.line);
  }

  [[noreturn]] void fail(const toml::node& node, std::string_view complaint) const {
    throw UsageError(text("{}: {}", where(node), complaint));
  }

  void check_format(const toml::node& node) const {
    const auto format = parse_unsigned(scalar(node));
    if (!format || *format < 1) fail(node, "'format' must be a whole number");
    if (*format > static_cast<std::uint64_t>(tables_.format_)) {
      fail(node, text("format {} is newer than this imgcheck reads ({}); upgrade imgcheck", *format,
                      tables_.format_));
    }
  }

  void merge_table(const std::string& name, const toml::node& node) {
    const auto fail_layout = [&](const toml::node& at) {
      fail(at, text("write each entry as [{}.\"NAME\"], with its fields below", name));
    };
    if (!node.is_table()) fail_layout(node);
    std::multimap<toml::source_index, std::pair<std::string_view, const toml::table*>> by_line;
    for (const auto& [key, value] : *node.as_table()) {
      if (!value.is_table()) fail_layout(value);
      by_line.emplace(value.source().begin.line, std::pair(key.str(), value.as_table()));
    }
    std::vector<TomlRow>& rows = tables_.rows(name);
    std::map<std::string, std::size_t> known;
    for (std::size_t index = 0; index < rows.size(); ++index)
      known.emplace(lower(rows[index].key()), index);
    for (const auto& [line, entry] : by_line) {
      const auto [place, is_new] = known.try_emplace(lower(entry.first), rows.size());
      if (is_new) rows.emplace_back(std::string(entry.first), where(*entry.second));
      TomlRow& row = rows[place->second];
      for (const auto& [field, value] : *entry.second) {
        if (value.is_table()) {
          fail(value, text("a name with a dot needs quotes: [{}.\"{}.{}\"]", name, entry.first,
                           field.str()));
        }
        row.set(lower(field.str()), read_field(value));
      }
    }
  }

  TomlRow::Field read_field(const toml::node& node) const {
    TomlRow::Field field{{}, node.is_array(), where(node)};
    if (const toml::array* items = node.as_array()) {
      for (const toml::node& item : *items) field.values.push_back(scalar(item));
    } else {
      field.values.push_back(scalar(node));
    }
    return field;
  }

  std::string scalar(const toml::node& node) const {
    if (const auto* string = node.as_string()) return string->get();
    if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
    if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
    if (!node.is_floating_point()) fail(node, "expected text, a number, true or false");
    const std::string_view line = split(document_, "\n").at(node.source().begin.line - 1);
    // Columns count characters, not bytes.
    std::size_t at = 0;
    for (toml::source_index column = 1; column < node.source().begin.column && at < line.size();
         ++column) {
      for (++at; at < line.size() && (line[at] & 0xc0) == 0x80;) ++at;
    }
    return std::string(split(line.substr(at), " \t\r,]}#").front());
  }

  TomlTables& tables_;
  const std::string& file_name_;
  std::string_view document_;
};

void TomlTables::merge(const std::string& file_name, std::string_view document) {
  TomlMerger(*this, file_name, document).run();
}

}  // namespace imgcheck
