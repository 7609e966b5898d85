#include "client/net/pinned_tls.h"

#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_certificate_verifier.h>
#include <grpcpp/security/tls_credentials_options.h>
#include "common/net/tls_identity.h"

namespace chirpgrid {
namespace {

namespace tls = grpc::experimental;

class PinVerifier : public tls::ExternalCertificateVerifier {
 public:
  PinVerifier(std::string pin, PinMismatch mismatch)
      : pin_(std::move(pin)), mismatch_(std::move(mismatch)) {}

  bool Verify(tls::TlsCustomVerificationCheckRequest* request,
              std::function<void(grpc::Status)> /*later*/, grpc::Status* now) override {
    const grpc::string_ref pem = request->peer_cert();
    const bool matches = sha256_of_certificate({pem.data(), pem.size()}) == pin_;
    *mismatch_ = !matches;
    *now = matches ? grpc::Status::OK : grpc::Status(grpc::UNAUTHENTICATED, "wrong certificate");
    return true;
  }
  void Cancel(tls::TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  std::string pin_;
  PinMismatch mismatch_;
};

}  // namespace

std::shared_ptr<grpc::ChannelCredentials> pinned_credentials(const std::string& certificate_sha256,
                                                             const PinMismatch& mismatch) {
  tls::TlsChannelCredentialsOptions options;
  // Debian 12's gRPC makes no handshake without a root certificate, even one that it never
  // consults, and a machine may have none.
  options.set_certificate_provider(
      std::make_shared<tls::StaticDataCertificateProvider>(make_identity_pem()));
  options.watch_root_certs();
  options.set_verify_server_certs(false);  // The pin stands in for an authority.
  options.set_check_call_host(false);
  options.set_certificate_verifier(
      tls::ExternalCertificateVerifier::Create<PinVerifier>(certificate_sha256, mismatch));
  return tls::TlsCredentials(options);
}

}  // namespace chirpgrid
