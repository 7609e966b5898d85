// Asking gpuclient-probe and the workers, each of which is killed if it does not answer in time.

#pragma once

#include <fmt/core.h>

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <system_error>
#include <vector>

#include "gpu/probe/hardware.h"

namespace chirpgrid {

struct ProbeQuestion {
  std::string driver;  // Whom to blame, such as "the NVIDIA driver".
  std::vector<std::string> arguments{};
  std::vector<std::string> variables{};
};

inline LineProcess::Deadline probe_deadline(const ProbePrograms& programs) {
  return std::chrono::steady_clock::now() + programs.timeout;
}

// The first line that `decode` takes. If there is none, `error` says why.
template <class Answer>
std::optional<Answer> ask_probe(const ProbeQuestion& question,
                                std::optional<Answer> (*decode)(const std::string&),
                                const ProbePrograms& programs, const std::stop_token& stop,
                                std::string& error) {
  try {
    LineProcess child(programs.probe, question.arguments, question.variables);
    const auto deadline = probe_deadline(programs);
    while (const auto line = child.read_line(deadline, stop)) {
      if (auto answer = decode(*line)) return answer;
    }
    error = child.output_ended()
                ? question.driver + " crashed the probe"
                : fmt::format("{} did not answer within {:g} s", question.driver,
                              std::chrono::duration<double>(programs.timeout).count());
  } catch (const std::system_error& failure) {
    error = failure.what();
  }
  return std::nullopt;
}

WorkerBuild probe_worker(const std::filesystem::path& program, const ProbePrograms& programs,
                         const std::stop_token& stop);

}  // namespace chirpgrid
