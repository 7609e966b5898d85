#include "common/cli/settings_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <stdexcept>

#include "common/files.h"

namespace chirpgrid {
namespace {

constexpr size_t kMaxSettingsFileBytes = 1 << 20;

std::string scalar_text(const toml::node& node, const std::string& origin) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
  throw std::runtime_error(origin + " must be a string, a number, true, false or a list of these");
}

toml::table parse_toml(const std::filesystem::path& path) {
  try {
    return toml::parse(read_file(path, kMaxSettingsFileBytes));
  } catch (const toml::parse_error& error) {
    throw std::runtime_error(fmt::format("{}, line {}: {}", path.string(),
                                         error.source().begin.line, error.description()));
  }
}

}  // namespace

std::map<std::string, SettingText> read_settings_file(const std::filesystem::path& path) {
  std::map<std::string, SettingText> settings;
  for (const auto& [key, node] : parse_toml(path)) {
    SettingText& setting = settings[std::string(key.str())];
    setting.origin =
        fmt::format("{}, line {}: {}", path.string(), key.source().begin.line, key.str());
    if (const auto* array = node.as_array()) {
      for (const auto& item : *array) setting.values.push_back(scalar_text(item, setting.origin));
    } else {
      setting.values.push_back(scalar_text(node, setting.origin));
    }
  }
  return settings;
}

}  // namespace chirpgrid
