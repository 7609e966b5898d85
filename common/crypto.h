#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace chirpgrid {

// 64 lower-case digits.
std::string sha256_hex(std::string_view bytes);

// HMAC-SHA-256, as 64 lower-case digits.
std::string signature_hex(std::string_view key, std::string_view bytes);

// Compares in constant time, so that a caller cannot learn how much of a guess was right.
bool is_same_secret(std::string_view one, std::string_view other);

std::string to_hex(std::string_view bytes);
// `digits` must be what to_hex gave.
std::string from_hex(std::string_view digits);

// Two digits for each of `byte_count` bytes that nobody can guess.
std::string random_hex(size_t byte_count);

}  // namespace chirpgrid
