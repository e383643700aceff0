#include "util/yaml.hpp"

#include <yaml.h>

#include <map>

#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

std::string string_of_yaml(const yaml_char_t* characters) {
  return characters != nullptr ? reinterpret_cast<const char*>(characters) : "";
}

class YamlReader {
 public:
  YamlReader(std::string_view documents, YamlOptions options) : options_(std::move(options)) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(documents.data()),
                                 documents.size());
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  /// Gives nothing after the last document.
  std::optional<Json> next_document() {
    if (advance() == YAML_STREAM_START_EVENT) advance();
    if (event_.type != YAML_DOCUMENT_START_EVENT) return std::nullopt;
    advance();
    Json document = read_node(0);
    advance();
    return document;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(text("line {}: {}", event_.start_mark.line + 1, cause));
  }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0)
      throw Error(text("line {}: it is not valid YAML: {}", parser_.problem_mark.line + 1,
                       parser_.problem != nullptr ? parser_.problem : "out of memory"));
    return event_.type;
  }

  void spend(std::size_t values) {
    if ((cost_ += values) > kMostJsonValues)
      fail("its YAML has more values than the limit of 8 million");
  }

  Json read_node(std::size_t depth) {
    if (depth > kDeepestJson) fail("its YAML is nested deeper than the limit of 64");
    if (event_.type == YAML_ALIAS_EVENT) return read_alias();
    const std::size_t before = cost_;
    spend(1);
    // Each kind of event that starts a node has its anchor in the same place.
    const std::string anchor = string_of_yaml(event_.data.scalar.anchor);
    Json value = event_.type == YAML_MAPPING_START_EVENT    ? read_mapping(depth)
                 : event_.type == YAML_SEQUENCE_START_EVENT ? read_sequence(depth)
                                                            : read_scalar();
    if (anchor.empty()) return value;
    const std::size_t cost = cost_ - before;
    spend(cost);
    anchors_[anchor] = {value, cost};
    return value;
  }

  Json read_alias() {
    const auto anchor = anchors_.find(string_of_yaml(event_.data.alias.anchor));
    if (anchor == anchors_.end()) fail("an alias in its YAML has no anchor");
    const auto& [value, cost] = anchor->second;
    spend(cost);
    return value;
  }

  Json read_scalar() {
    constexpr std::size_t kBytesOfAValue = 64;
    const auto& scalar = event_.data.scalar;
    spend(scalar.length / kBytesOfAValue);
    const std::string value(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const bool is_null = scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                         (value.empty() || value == "~" || value == "null");
    return is_null ? Json() : Json(value);
  }

  Json read_sequence(std::size_t depth) {
    Json items = Json::array();
    while (advance() != YAML_SEQUENCE_END_EVENT) items.push_back(read_node(depth + 1));
    return items;
  }

  Json read_mapping(std::size_t depth) {
    Json members = Json::object();
    Json merged;
    while (advance() != YAML_MAPPING_END_EVENT) {
      const std::string key = string_of(read_node(depth + 1));
      // Two outputs of kubectl that were joined look like this, and the second would hide the
      // first.
      if (members.contains(key) && (depth == 0 || !options_.allows_repeated_keys))
        fail(text("its YAML has the key '{}' twice; put a line --- between documents", key));
      if (members.size() == kMostJsonKeys)
        fail("a mapping in it has more keys than the limit of 10,000");
      if (!key.empty() && key == options_.marked_key)
        members[kLineMember] = event_.start_mark.line + 1;
      advance();
      (key == "<<" ? merged : members[key]) = read_node(depth + 1);
    }
    for (const Json& defaults : merged.is_array() ? merged : Json::array({merged})) {
      for (const auto& entry : defaults.items()) {
        if (!members.contains(entry.key())) members[entry.key()] = entry.value();
      }
    }
    return members;
  }

  YamlOptions options_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  /// Each value has its cost beside it. An alias copies the value, so a small file could expand
  /// without end.
  std::map<std::string, std::pair<Json, std::size_t>> anchors_;
  std::size_t cost_ = 0;
};

}  // namespace

void for_each_yaml_document(std::string_view documents,
                            const std::function<void(const Json&)>& sink,
                            const YamlOptions& options) {
  YamlReader reader(documents, options);
  while (const auto document = reader.next_document()) {
    if (!document->is_null()) sink(*document);
  }
}

}  // namespace imgcheck
