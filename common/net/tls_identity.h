#pragma once

#include <filesystem>
#include <string>

namespace chirpgrid {

struct TlsIdentity {
  std::string certificate_pem;  // The server's own first, then its chain.
  std::string key_pem;
  std::string certificate_sha256;  // What a join address pins.
};

// A new key and a self-signed certificate. A pin stands in for names and dates, so the certificate
// has no real name and never expires.
std::string make_identity_pem();

// Of the first certificate in the text. Empty if there is none.
std::string sha256_of_certificate(const std::string& pem);

// Both may be the same file. Throws if they are unreadable or do not belong together.
TlsIdentity read_tls_identity(const std::filesystem::path& certificate,
                              const std::filesystem::path& key);

// Makes a key and a self-signed certificate in `file` if there is none.
TlsIdentity own_tls_identity(const std::filesystem::path& file);

}  // namespace chirpgrid
