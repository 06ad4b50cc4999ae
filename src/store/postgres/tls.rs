//! TLS to PostgreSQL, checking as much of the certificate as libpq would for the same `sslmode`.

use std::error::Error;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, OtherError, RootCertStore,
    SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::certificate::{self, Certificate};

/// The `sslrootcert` that stands for the system's roots.
pub const SYSTEM_ROOTS: &str = "system";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verify {
    Nothing,
    Issuer,
    IssuerAndHost,
}

#[expect(deprecated, reason = "the other provider needs cmake to build")]
fn provider() -> crypto::CryptoProvider {
    crypto::ring::default_provider()
}

pub fn connector(verify: Verify, root_cert: Option<&str>) -> Result<MakeRustlsConnect, String> {
    let trusted = match root_cert {
        _ if verify == Verify::Nothing => Vec::new(),
        None | Some(SYSTEM_ROOTS) => rustls_native_certs::load_native_certs().certs,
        Some(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|cause| format!("cannot read sslrootcert {path}: {cause}"))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let provider = Arc::new(provider());
    let algorithms = provider.signature_verification_algorithms;
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| cause.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { verify, trusted, roots, algorithms }))
        .with_no_client_auth();
    // libpq always names the protocol, and with `sslnegotiation=direct` the server insists.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

/// Why a certificate cannot be checked, where libpq may be able to.
#[derive(Debug, thiserror::Error)]
enum Unverifiable {
    #[error(
        "the server's certificate is X.509 version 1, and no authority in sslrootcert has signed \
         it directly; put the authority that did into that file, or issue the certificate again \
         with a subjectAltName, which makes it version 3"
    )]
    Version1,
    #[error(
        "the server's certificate has no subjectAltName, and its common name is not {0} or was \
         not signed directly by an authority in sslrootcert; issue it again with that host in its \
         subjectAltName, or use sslmode=verify-ca with sslrootcert=FILE"
    )]
    NoAltName(String),
}

impl From<Unverifiable> for rustls::Error {
    fn from(cause: Unverifiable) -> Self {
        CertificateError::Other(OtherError(Arc::new(cause))).into()
    }
}

/// The text of an `Unverifiable` inside `error`, which rustls would print as a debug dump.
pub fn explain(error: &(dyn Error + 'static)) -> Option<String> {
    match error.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref()? {
        rustls::Error::InvalidCertificate(CertificateError::Other(OtherError(cause))) => {
            cause.downcast_ref::<Unverifiable>().map(ToString::to_string)
        }
        _ => None,
    }
}

#[derive(Debug)]
struct Verifier {
    verify: Verify,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    fn check_issuer(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), rustls::Error> {
        // A self-signed certificate given as its own root is usual here, and webpki refuses it.
        if self.trusted.contains(der) {
            return Ok(());
        }
        let algorithms = self.algorithms.all;
        let Some(version_1) = Certificate::parse(der).filter(Certificate::is_version_1) else {
            let cert = ParsedCertificate::try_from(der)?;
            let roots = &self.roots;
            return verify_server_cert_signed_by_trust_anchor(
                &cert,
                roots,
                intermediates,
                now,
                algorithms,
            );
        };
        if !version_1.is_signed_by_one_of(&self.roots, algorithms) {
            return Err(Unverifiable::Version1.into());
        }
        Ok(version_1.check_dates(now)?)
    }

    fn check_host(
        &self,
        der: &CertificateDer<'_>,
        host: &ServerName<'_>,
    ) -> Result<(), rustls::Error> {
        let Some(cert) = Certificate::parse(der).filter(|cert| !cert.has_alt_names()) else {
            return verify_server_name(&ParsedCertificate::try_from(der)?, host);
        };
        // webpki does not hold a common name against the name constraints of a chain. So it counts
        // only where there is no chain.
        let has_no_chain = self.trusted.contains(der)
            || cert.is_signed_by_one_of(&self.roots, self.algorithms.all);
        let host = host.to_str();
        if has_no_chain && cert.has_common_name(&host) {
            return Ok(());
        }
        Err(Unverifiable::NoAltName(host.into_owned()).into())
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server_name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.verify != Verify::Nothing {
            self.check_issuer(end_entity, intermediates, now)?;
        }
        if self.verify == Verify::IssuerAndHost {
            self.check_host(end_entity, server_name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        // rustls has no function that takes a bare key for TLS 1.2.
        let key = certificate::public_key(cert)?;
        let schemes = self.algorithms.mapping;
        let scheme = schemes.iter().find(|(scheme, _)| *scheme == signature.scheme);
        let (_, algorithms) = scheme.ok_or(CertificateError::BadSignature)?;
        if !certificate::has_signed(&key, message, signature.signature(), algorithms) {
            return Err(CertificateError::BadSignature.into());
        }
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = certificate::public_key(cert)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
