//! Who is let in on a connection, and with which certificate.

use std::{
    collections::HashMap,
    net::IpAddr,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use parking_lot::Mutex;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use crate::{files, home_network, pb};

/// The first byte of every TLS handshake.
const HANDSHAKE: u8 = 0x16;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Apple's devices refuse a certificate that lasts over 825 days.
const VALID_DAYS: u32 = 800;
const RENEWED_AFTER_DAYS: u32 = 700;

pub enum Door {
    Plain,
    Tls(TlsAcceptor),
    HomeNetwork(OwnCertificates),
}

/// What to do with one connection.
pub enum Entry {
    Plain,
    Tls(TlsAcceptor),
    /// Someone typed the address without `https://`.
    Redirect,
    Refused,
}

impl Door {
    pub async fn entry(&self, socket: &TcpStream) -> anyhow::Result<Entry> {
        let certificates = match self {
            Self::Plain => return Ok(Entry::Plain),
            Self::Tls(acceptor) => return Ok(Entry::Tls(acceptor.clone())),
            Self::HomeNetwork(certificates) => certificates,
        };
        let (Ok(peer), Ok(own)) = (socket.peer_addr(), socket.local_addr()) else { return Ok(Entry::Refused) };
        let mut first = [0];
        if !home_network::is_private(peer.ip()) || !socket.peek(&mut first).await.is_ok_and(|count| count == 1) {
            return Ok(Entry::Refused);
        }
        Ok(match first {
            [HANDSHAKE] => Entry::Tls(certificates.of(own.ip())?),
            // What stays on this machine needs no TLS, so its own browser gets no warning and its CLI no setting.
            _ if peer.ip() == own.ip() || peer.ip().is_loopback() => Entry::Plain,
            _ => Entry::Redirect,
        })
    }
}

pub fn acceptor(chain: &Path, key: &Path) -> anyhow::Result<TlsAcceptor> {
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let certificates = certificates.with_context(|| format!("the certificate in {} can't be read", chain.display()))?;
    let key =
        PrivateKeyDer::from_pem_file(key).with_context(|| format!("the key in {} can't be read", key.display()))?;
    let builder =
        rustls::ServerConfig::builder_with_provider(crate::tls::provider()).with_safe_default_protocol_versions()?;
    let mut config = builder
        .with_no_client_auth()
        .with_single_cert(certificates, key)
        .context("the certificate and the key don't work together")?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

/// A certificate for each address that this machine has had. A browser warns once for each, so they are kept.
pub struct OwnCertificates {
    folder: PathBuf,
    loaded: Mutex<HashMap<IpAddr, TlsAcceptor>>,
}

impl OwnCertificates {
    pub fn new(data: &Path) -> Self {
        Self { folder: data.join("certificates"), loaded: Mutex::default() }
    }

    pub fn of(&self, address: IpAddr) -> anyhow::Result<TlsAcceptor> {
        // Every address in 127/8 is this machine's, and they must not get a file each.
        let address = if address.is_loopback() { IpAddr::from([127, 0, 0, 1]) } else { address };
        let mut loaded = self.loaded.lock();
        if let Some(acceptor) = loaded.get(&address) {
            return Ok(acceptor.clone());
        }
        let [chain, key] = ["crt", "key"].map(|ending| self.folder.join(format!("{address}.{ending}")));
        let age = chain.metadata().and_then(|file| file.modified()).map(|made| made.elapsed().unwrap_or_default());
        let kept = acceptor(&chain, &key).ok().filter(|_| age.is_ok_and(|age| age < RENEWED_AFTER_DAYS * DAY));
        let made = || {
            let made = self.make(address, &chain, &key);
            made.with_context(|| format!("no certificate can be made in {}", self.folder.display()))?;
            acceptor(&chain, &key)
        };
        let acceptor = kept.map_or_else(made, Ok)?;
        loaded.insert(address, acceptor.clone());
        Ok(acceptor)
    }

    fn make(&self, address: IpAddr, chain: &Path, key: &Path) -> anyhow::Result<()> {
        let mut wanted = CertificateParams::new([address.to_string()])?;
        wanted.distinguished_name.push(DnType::CommonName, "campaign-ledger");
        wanted.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        // A phone's clock may be behind.
        wanted.not_before = rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(pb::now().seconds as u64) - DAY;
        wanted.not_after = wanted.not_before + VALID_DAYS * DAY;
        let pair = KeyPair::generate()?;
        files::private_dir(&self.folder)?;
        files::write_private(key, pair.serialize_pem().as_bytes())?;
        Ok(files::write_private(chain, wanted.self_signed(&pair)?.pem().as_bytes())?)
    }
}
