//! Fetching a dump and its symbols from a program's `/pprof/heap`.

use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::dump::{Dump, Symbols, parse_symbol};
use crate::unpack::Unpacked;
use crate::{Cause, text};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A large program can take minutes to look up its own symbols.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} names no /pprof/heap or /pprof/growth, and CPU profiles are not supported")]
    NotHeap(String),
    #[error("cannot fetch {url}: {cause}")]
    Fetch { url: String, cause: ureq::Error },
    #[error("cannot read the answer of {url}: {cause}")]
    Answer { url: String, cause: Cause },
    #[error("{0} has no symbols to give; name the program before the URL")]
    NoSymbols(String),
}

pub struct Remote {
    pub url: String,
    pub host: String,
    /// The URL up to `/pprof`.
    base: String,
    agent: ureq::Agent,
}

/// Whether an argument is `http://…` or `HOST:PORT…`.
pub fn is_url(argument: &str) -> bool {
    let port = argument.split('/').next().and_then(|authority| authority.rsplit_once(':'));
    argument.starts_with("http://")
        || argument.starts_with("https://")
        || port.is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}

/// TLS for any of heft's clients. It runs on ring, since ureq's own choice takes minutes to build.
#[allow(deprecated, reason = "ring lacks only post-quantum key exchange")]
pub fn tls(roots: RootCerts) -> TlsConfig {
    _ = rustls::crypto::ring::default_provider().install_default();
    TlsConfig::builder().root_certs(roots).build()
}

/// The system's certificate authorities, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name, and Mozilla's list, since a
/// container may have none or old ones.
#[doc(hidden)]
pub fn system_roots() -> RootCerts {
    let system = rustls_native_certs::load_native_certs().certs;
    system
        .iter()
        .chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS)
        .map(|der| Certificate::from_der(der).to_owned())
        .into()
}

impl Remote {
    pub fn new(argument: &str) -> Result<Self, Error> {
        let url = if argument.contains("://") { argument.into() } else { format!("http://{argument}") };
        let base = ["/pprof/heap", "/pprof/growth"]
            .iter()
            .find_map(|page| url.rfind(page))
            .ok_or_else(|| Error::NotHeap(url.clone()))?;
        let host = url.split('/').nth(2).and_then(|authority| authority.split(':').next()).unwrap_or_default().into();
        let config = ureq::Agent::config_builder()
            .tls_config(tls(system_roots()))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(ANSWER_TIMEOUT));
        Ok(Self { base: url[..base].into(), url, host, agent: config.build().into() })
    }

    /// Gets a page, or posts `body` to it.
    fn request(&self, url: &str, body: Option<String>) -> Result<String, Error> {
        let response = match body {
            Some(body) => self.agent.post(url).content_type("application/x-www-form-urlencoded").send(body),
            None => self.agent.get(url).call(),
        };
        let reader = response.map_err(|cause| Error::Fetch { url: url.into(), cause })?.into_body().into_reader();
        let bytes = Unpacked::new(reader).and_then(Unpacked::into_bytes);
        bytes.map(text::decode).map_err(|cause| Error::Answer { url: url.into(), cause })
    }

    pub fn dump(&self) -> Result<Dump, Error> {
        Dump::parse(self.request(&self.url, None)?).map_err(|cause| Error::Answer { url: self.url.clone(), cause })
    }

    /// The dump, with names from the program itself.
    pub fn symbolised_dump(&self) -> Result<Dump, Error> {
        let page = format!("{}/pprof/symbol", self.base);
        let count = self
            .request(&page, None)?
            .trim()
            .strip_prefix("num_symbols:")
            .and_then(|count| count.trim().parse::<u64>().ok());
        count.filter(|&count| count > 0).ok_or_else(|| Error::NoSymbols(page.clone()))?;
        let command = self.request(&format!("{}/pprof/cmdline", self.base), None)?;
        let dump = self.dump()?;

        let mut addresses = dump.addresses.clone();
        addresses.sort_unstable();
        addresses.dedup();
        let body = Vec::from_iter(addresses.iter().map(|address| format!("{address:#018x}"))).join("+");
        let names = self.request(&page, Some(body))?.lines().filter_map(parse_symbol).collect();
        let program = command.split(['\0', '\n']).next().unwrap_or_default().into();
        Ok(dump.with_symbols(Symbols { program, names }))
    }
}
