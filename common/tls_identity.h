#pragma once

#include <filesystem>
#include <string>

namespace chirpgrid {

struct TlsIdentity {
  std::string certificate_pem;  // The server's own first, then its chain.
  std::string key_pem;
  std::string certificate_sha256;  // What a join address pins.
};

// Both may be the same file. Throws if they are unreadable or do not belong together.
TlsIdentity read_tls_identity(const std::filesystem::path& certificate,
                              const std::filesystem::path& key);

// Makes a key and a self-signed certificate in `file` if there is none.
TlsIdentity own_tls_identity(const std::filesystem::path& file);

}  // namespace chirpgrid
