// What the rows of signals and of events share.

#pragma once

#include <cstdio>
#include <functional>
#include <string>

#include "common/json.h"

namespace chirpgrid {

// As JSON or CSV. For CSV its values must be flat, or lists of such.
std::string line_of_row(const Json& row, bool json);
std::string csv_heading(const Json& row);

using LineSink = std::function<void(const std::string&)>;
// A CSV's heading has the keys of `blank`.
void print_stream(std::FILE* out, const Json& blank, bool json,
                  const std::function<void(const LineSink&)>& lines);

// With the decimals that its error leaves a meaning.
std::string rounded(double value, double error, bool with_sign);
std::string drift_text(double drift_hz_per_s, double error);

}  // namespace chirpgrid
