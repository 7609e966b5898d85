#include "common/net/tls_identity.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>
#include <stdexcept>

#include "common/crypto.h"
#include "common/files.h"

namespace chirpgrid {
namespace {

constexpr size_t kMaxPemBytes = size_t{1} << 20;

struct OpenSslFree {
  void operator()(BIO* buffer) const { BIO_free(buffer); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
};
template <class T>
using Owned = std::unique_ptr<T, OpenSslFree>;

Owned<BIO> reader_of(const std::string& text) {
  return Owned<BIO>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

std::string content_of(BIO* buffer) {
  char* data = nullptr;
  const auto size = BIO_get_mem_data(buffer, &data);
  return {data, static_cast<size_t>(size)};
}

Owned<X509> first_certificate(const std::string& pem) {
  return Owned<X509>(PEM_read_bio_X509(reader_of(pem).get(), nullptr, nullptr, nullptr));
}

}  // namespace

std::string make_identity_pem() {
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"));
  const Owned<X509> certificate(X509_new());
  const Owned<BIO> pem(BIO_new(BIO_s_mem()));
  X509* made = certificate.get();
  const auto* name = reinterpret_cast<const unsigned char*>("chirpgrid");
  const bool done =
      key && certificate && pem && X509_set_version(made, X509_VERSION_3) == 1 &&
      ASN1_INTEGER_set(X509_get_serialNumber(made), 1) == 1 &&
      ASN1_TIME_set_string_X509(X509_getm_notBefore(made), "20200101000000Z") == 1 &&
      ASN1_TIME_set_string_X509(X509_getm_notAfter(made), "99991231235959Z") == 1 &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC, name, -1, -1,
                                 0) == 1 &&
      X509_set_issuer_name(made, X509_get_subject_name(made)) == 1 &&
      X509_set_pubkey(made, key.get()) == 1 && X509_sign(made, key.get(), EVP_sha256()) > 0 &&
      PEM_write_bio_X509(pem.get(), made) == 1 &&
      PEM_write_bio_PrivateKey(pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1;
  if (!done) {
    throw std::runtime_error(std::string("cannot make a TLS certificate: ") +
                             ERR_error_string(ERR_get_error(), nullptr));
  }
  return content_of(pem.get());
}

std::string sha256_of_certificate(const std::string& pem) {
  const Owned<X509> certificate = first_certificate(pem);
  const Owned<BIO> der(BIO_new(BIO_s_mem()));
  if (!certificate || i2d_X509_bio(der.get(), certificate.get()) != 1) return "";
  return sha256_hex(content_of(der.get()));
}

TlsIdentity read_tls_identity(const std::filesystem::path& certificate,
                              const std::filesystem::path& key) {
  TlsIdentity identity{read_file(certificate, kMaxPemBytes), read_file(key, kMaxPemBytes), ""};
  const Owned<X509> leaf = first_certificate(identity.certificate_pem);
  if (!leaf) throw std::runtime_error(certificate.string() + " holds no PEM certificate");
  std::string no_passphrase;  // Without one, OpenSSL would ask at the terminal.
  const Owned<EVP_PKEY> private_key(PEM_read_bio_PrivateKey(
      reader_of(identity.key_pem).get(), nullptr, nullptr, no_passphrase.data()));
  if (!private_key) throw std::runtime_error(key.string() + " holds no unencrypted PEM key");
  if (X509_check_private_key(leaf.get(), private_key.get()) != 1) {
    throw std::runtime_error(key.string() + " is not the key of " + certificate.string());
  }
  identity.certificate_sha256 = sha256_of_certificate(identity.certificate_pem);
  return identity;
}

TlsIdentity own_tls_identity(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) {
    write_file_atomically(file, make_identity_pem(), FileAccess::kOwnerOnly);
  }
  return read_tls_identity(file, file);
}

}  // namespace chirpgrid
