#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <iterator>
#include <map>
#include <vector>

#include "common/cli/command_line.h"
#include "common/version.h"

namespace chirpgrid {
namespace {

struct DocumentedCommand {
  std::string path;  // "gpuserver project create"
  const CLI::App* app;
};

// Each command, followed by those under it.
std::vector<DocumentedCommand> all_commands(const CLI::App& app, const std::string& above = "") {
  std::vector<DocumentedCommand> commands{{above + app.get_name(), &app}};
  for (const CLI::App* below : app.get_subcommands({})) {
    std::ranges::move(all_commands(*below, commands.front().path + ' '),
                      std::back_inserter(commands));
  }
  return commands;
}

std::vector<std::string> spellings(const CLI::Option& option) {
  std::vector<std::string> flags;
  for (const std::string& name : option.get_snames()) flags.push_back('-' + name);
  for (const std::string& name : option.get_lnames()) flags.push_back("--" + name);
  return flags;
}

// CLI11 names a type as "TEXT:{user,team}" or "INT:INT in [1 - 1024]". Empty for a plain flag.
std::string value_name(const CLI::Option& option) {
  if (option.get_items_expected_max() == 0) return "";
  std::string type = option.get_type_name();
  const size_t choices = type.find(":{");
  if (choices != std::string::npos) return type.substr(choices + 1, type.find('}') - choices);
  for (const char* plain : {"TEXT:", "INT:", "UINT:", "FLOAT:"}) {
    if (type.starts_with(plain)) return type.substr(0, type.find(':'));
  }
  return type;
}

// Separated by spaces. Empty if any value will do.
std::string choices_of(const CLI::Option& option) {
  const std::string value = value_name(option);
  if (!value.starts_with('{')) return "";
  return CLI::detail::find_and_replace(value.substr(1, value.size() - 2), ",", " ");
}

std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    static const std::map<char, std::string> kEscapes{
        {'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},     {'`', "\\(ga"},
        {'"', "\\(dq"}, {'~', "\\(ti"}, {'\n', "\n.br\n\\&"}};
    const auto found = kEscapes.find(letter);
    escaped += found == kEscapes.end() ? std::string(1, letter) : found->second;
  }
  return escaped;
}

std::string manual_options(const CLI::App& app) {
  std::string text;
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() && app.get_parent() != nullptr) continue;
    const std::string label = option->nonpositional()
                                  ? fmt::format("\\fB{}\\fR \\fI{}\\fR",
                                                roff(CLI::detail::join(spellings(*option), ", ")),
                                                roff(value_name(*option)))
                                  : fmt::format("\\fI{}\\fR", roff(option->get_name()));
    const bool is_setting = option->get_group().starts_with("Settings");
    text += fmt::format(".TP\n{}\n{}{}\n", label, roff(option->get_description()),
                        is_setting ? " [setting]" : "");
  }
  const std::string footer = app.get_footer();
  return footer.empty() ? text : text + ".PP\n" + roff(footer) + '\n';
}

// A command takes the options of those above it too.
std::vector<const CLI::Option*> usable_options(const CLI::App& app) {
  std::vector<const CLI::Option*> options;
  for (const CLI::App* owner = &app; owner != nullptr; owner = owner->get_parent()) {
    for (const CLI::Option* option : owner->get_options()) {
      if (option->nonpositional()) options.push_back(option);
    }
  }
  return options;
}

// The cases of a shell's `case` on the commands so far and the previous word. They set `offers`.
std::string completion_cases(const std::vector<DocumentedCommand>& commands, const char* pattern) {
  std::string cases;
  for (const auto& [path, app] : commands) {
    std::vector<std::string> flags;
    for (const CLI::Option* option : usable_options(*app)) {
      for (const std::string& flag : spellings(*option)) {
        flags.push_back(flag);
        if (value_name(*option).empty()) continue;
        cases += fmt::format(fmt::runtime(pattern), fmt::format("'{}/{}/'*", path, flag),
                             choices_of(*option));
      }
    }
    std::vector<std::string> below;
    for (const CLI::App* command : app->get_subcommands({})) below.push_back(command->get_name());
    cases +=
        fmt::format(fmt::runtime(pattern), fmt::format("'{}/'*/-*", path), fmt::join(flags, " "));
    cases += fmt::format(fmt::runtime(pattern), fmt::format("'{}/'*", path), fmt::join(below, " "));
  }
  return cases;
}

constexpr const char* kBashCompletion = R"sh(_{0}() {{
  local command={0} word offers=
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in {1}) command+=" $word" ;; esac
  done
  case "$command/${{3//\//}}/${{2:0:1}}" in
{2}  esac
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$2")
}}
complete -o default -F _{0} {0}
)sh";

constexpr const char* kZshCompletion = R"sh(#compdef {0}
local command={0} word offers=
for word in "${{(@)words[2,CURRENT-1]}}"; do
  case "$command $word" in {1}) command+=" $word" ;; esac
done
case "$command/${{words[CURRENT-1]//\//}}/${{PREFIX[1]}}" in
{2}esac
compadd -- ${{=offers}} || _files
)sh";

constexpr const char* kFishCompletion = R"sh(function __{0}_offers
  set -l words (commandline -opc)
  set -l command {0}
  set -l offers
  for word in $words[2..]
    contains -- "$command $word" {1}; and set command "$command $word"
  end
  set -l previous (string replace -a / '' -- $words[-1])
  set -l start (commandline -ct | string sub -l 1)
  switch "$command/$previous/$start"
{2}  end
  string join \n -- $offers; or __fish_complete_path (commandline -ct)
end
complete -c {0} -f -a '(__{0}_offers)'
)sh";

}  // namespace

std::string manual_page(const CLI::App& program) {
  const std::string& name = program.get_name();
  std::string page = fmt::format(
      ".TH {0} 1 \"\" \"Chirpgrid {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n"
      ".SH SYNOPSIS\n.B {0}\n[\\fIOPTIONS\\fR] [\\fICOMMAND\\fR]\n.SH OPTIONS\n{3}.SH COMMANDS\n",
      name, version(), roff(program.get_description()), manual_options(program));
  for (const auto& [path, app] : all_commands(program)) {
    if (app == &program) continue;
    page += fmt::format(".SS {}\n{}\n{}", roff(path), roff(app->get_description()),
                        manual_options(*app));
  }
  return page +
         fmt::format(".SH SETTINGS\n{}\n.SH EXIT STATUS\n{}\n",
                     roff("An option marked [setting], such as --log-level, can also be given as "
                          "the variable CHIRPGRID_LOG_LEVEL or as the key log_level in the TOML "
                          "file of --config. The flag wins over the variable, and that over the "
                          "file."),
                     "0 on success, 1 on failure, 2 on wrong usage.");
}

std::string shell_completion(const CLI::App& program, const std::string& shell) {
  const std::vector<DocumentedCommand> commands = all_commands(program);
  std::vector<std::string> paths;
  for (const DocumentedCommand& command : commands) paths.push_back('\'' + command.path + '\'');
  if (shell == "fish") {
    // Unquoted, fish would take a star for file names.
    std::string cases = completion_cases(commands, "    case \"{}\"; set offers {}\n");
    std::erase(cases, '\'');
    return fmt::format(kFishCompletion, program.get_name(), fmt::join(paths, " "), cases);
  }
  return fmt::format(fmt::runtime(shell == "zsh" ? kZshCompletion : kBashCompletion),
                     program.get_name(), fmt::join(paths, " | "),
                     completion_cases(commands, "    {}) offers='{}' ;;\n"));
}

}  // namespace chirpgrid
