//! What libpq accepts in a server's certificate and webpki does not: X.509 version 1, and the host
//! as the common name. The commands in PostgreSQL's manual make such certificates.

use rustls::pki_types::{
    CertificateDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::{CertificateError, RootCertStore};
use webpki::{RawPublicKeyEntity, anchor_from_trusted_cert, spki_for_anchor};
use x509_cert::Version;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_CE_SUBJECT_ALT_NAME;
use x509_cert::der::{Decode, Encode};

type Algorithms<'a> = &'a [&'a dyn SignatureVerificationAlgorithm];

pub struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn parse(der: &CertificateDer<'_>) -> Option<Self> {
        x509_cert::Certificate::from_der(der).ok().map(Self)
    }

    /// Version 1 has no extensions, so its signature and dates are all that there is to check.
    pub fn is_version_1(&self) -> bool {
        let contents = &self.0.tbs_certificate;
        contents.version == Version::V1 && contents.extensions.is_none()
    }

    pub fn has_alt_names(&self) -> bool {
        let mut extensions = self.0.tbs_certificate.extensions.iter().flatten();
        extensions.any(|extension| extension.extn_id == ID_CE_SUBJECT_ALT_NAME)
    }

    /// Like libpq, it reads only the first common name. Unlike libpq, it knows no wildcard there.
    pub fn has_common_name(&self, host: &str) -> bool {
        let mut subject = self.0.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
        let name = subject.find(|attribute| attribute.oid == COMMON_NAME);
        name.is_some_and(|name| name.value.value().eq_ignore_ascii_case(host.as_bytes()))
    }

    /// Directly, with no intermediate. A root with name constraints does not count, since nothing
    /// here applies them.
    pub fn is_signed_by_one_of(&self, roots: &RootCertStore, algorithms: Algorithms<'_>) -> bool {
        let Ok(contents) = self.0.tbs_certificate.to_der() else { return false };
        let Some(signature) = self.0.signature.as_bytes() else { return false };
        let mut unconstrained = roots.roots.iter().filter(|root| root.name_constraints.is_none());
        unconstrained
            .any(|root| has_signed(&spki_for_anchor(root), &contents, signature, algorithms))
    }

    pub fn check_dates(&self, now: UnixTime) -> Result<(), CertificateError> {
        let validity = &self.0.tbs_certificate.validity;
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet);
        }
        if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired);
        }
        Ok(())
    }
}

/// webpki reads every version if it is asked for a root. That only parses, and trusts nothing.
pub fn public_key(
    der: &CertificateDer<'_>,
) -> Result<SubjectPublicKeyInfoDer<'static>, CertificateError> {
    let parsed = anchor_from_trusted_cert(der).map_err(|_| CertificateError::BadEncoding)?;
    Ok(spki_for_anchor(&parsed))
}

/// Whether `key` made `signature` over `message`, with one of `algorithms`.
pub fn has_signed(
    key: &SubjectPublicKeyInfoDer<'_>,
    message: &[u8],
    signature: &[u8],
    algorithms: Algorithms<'_>,
) -> bool {
    let Ok(key) = RawPublicKeyEntity::try_from(key) else { return false };
    algorithms.iter().any(|algorithm| key.verify_signature(*algorithm, message, signature).is_ok())
}
