//! Pyroscope's `/ingest`, and one request to it.

use std::net::IpAddr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, parse_pem};

use super::limits::{MAX_LABEL_KEY_BYTES, MAX_LABEL_VALUE_BYTES, MAX_LABELS, SPY_LABEL};
use super::queue::{Failure, Push};
use crate::Secret;

/// Less than the default interval, so that a silent server does not delay the next profile.
const REQUEST_TIME: Duration = Duration::from_secs(10);
/// How much of a refusal is read, and how much of its first line is shown. It may be a whole web page.
const MAX_REPLY_BYTES: u64 = 64 << 10;
const SHOWN_REPLY_CHARACTERS: usize = 200;
const SERVICE_LABEL: &str = "service_name";

#[derive(Default)]
pub struct PushOptions {
    pub url: String,
    /// The password if the URL names a user, and otherwise a bearer token.
    pub secret: Option<Secret>,
    pub tenant: Option<String>,
    /// `KEY=VALUE`
    pub labels: Vec<String>,
    /// In PEM. They replace the public ones.
    pub authorities: Option<Vec<u8>>,
}

/// None of these repeats the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum DestinationError {
    #[error("--push takes a URL such as https://pyroscope.example.com, with no query")]
    Url,
    #[error("the URL of --push names a user; give the password in HEFT_PUSH_SECRET or with --push-secret-file")]
    NoPassword,
    #[error("--label {0}: {1}")]
    Label(String, &'static str),
    #[error("--push-tenant must be ASCII, without spaces")]
    Tenant,
    #[error("the file of --push-ca holds no certificate in PEM")]
    Authorities,
}

pub struct Destination {
    /// Without credentials.
    pub url: String,
    /// Whether a secret would cross the network unencrypted.
    pub exposes_secret: bool,
    authorization: Option<String>,
    secrets: Vec<String>,
    tenant: Option<String>,
    service: Option<String>,
    labels: Vec<String>,
    agent: ureq::Agent,
}

fn is_key_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.".contains(c)
}

fn is_service_character(c: char) -> bool {
    is_key_character(c) || "-/".contains(c)
}

/// Pyroscope stores a key's dots as underscores.
fn stored_key(label: &str) -> String {
    label.split('=').next().unwrap_or_default().replace('.', "_")
}

/// Refuses what Pyroscope would. Its `name{key=value,…}` has no escapes.
fn check_label(label: &str, earlier: &[String]) -> Result<(), &'static str> {
    let (key, value) =
        label.split_once('=').filter(|(_, value)| !value.trim().is_empty()).ok_or("expected KEY=VALUE")?;
    if !key.starts_with(|c: char| c.is_ascii_alphabetic()) || !key.chars().all(is_key_character) {
        Err("a key is a letter, and then letters, digits, `_` and `.`")
    } else if key == SERVICE_LABEL && !value.chars().all(is_service_character) {
        Err("a service's name is letters, digits, `_`, `.`, `-` and `/`")
    } else if value.contains(|c: char| c.is_control() || ",{}".contains(c)) {
        Err("Pyroscope takes no comma, brace or control character in a value")
    } else if key.len() > MAX_LABEL_KEY_BYTES || value.len() > MAX_LABEL_VALUE_BYTES {
        Err("Pyroscope takes a key of at most 1,024 bytes, and a value of at most 2,048")
    } else if earlier.iter().any(|other| stored_key(other) == stored_key(label)) {
        Err("that key is given twice")
    } else if stored_key(label) == SPY_LABEL {
        Err("Pyroscope sets that key itself")
    } else if key != SERVICE_LABEL && earlier.iter().filter(|it| stored_key(it) != SERVICE_LABEL).count() >= MAX_LABELS
    {
        Err("Pyroscope takes at most 26 labels besides service_name")
    } else {
        Ok(())
    }
}

fn percent_decoded(text: &str) -> String {
    let as_value = format!("={}", text.replace('+', "%2B").replace('&', "%26"));
    form_urlencoded::parse(as_value.as_bytes()).map(|(_, value)| value).collect()
}

fn roots(pem: Option<&[u8]>) -> Result<RootCerts, DestinationError> {
    let Some(pem) = pem else { return Ok(heft_import::remote::system_roots()) };
    let items = parse_pem(pem).map_while(Result::ok);
    let found: Vec<_> =
        items.filter_map(|item| if let PemItem::Certificate(one) = item { Some(one) } else { None }).collect();
    if found.is_empty() { Err(DestinationError::Authorities) } else { Ok(RootCerts::new_with_certs(&found)) }
}

impl Destination {
    pub fn new(options: PushOptions) -> Result<Self, DestinationError> {
        let PushOptions { url, secret, tenant, mut labels, authorities } = options;
        let uri: Uri = url.parse().map_err(|_| DestinationError::Url)?;
        let (Some(scheme @ ("http" | "https")), Some(authority), None) =
            (uri.scheme_str(), uri.authority(), uri.query())
        else {
            return Err(DestinationError::Url);
        };
        let (login, server) = authority.as_str().rsplit_once('@').unwrap_or(("", authority.as_str()));
        // A `/` or `#` in a password ends the authority early, and would leave the password in what messages show.
        let port = &server[authority.host().len().min(server.len())..];
        if authority.host().is_empty() || uri.path().contains('@') || !(port.is_empty() || uri.port().is_some()) {
            return Err(DestinationError::Url);
        }
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let password = Some(percent_decoded(password)).filter(|password| !password.is_empty());
        let secret = secret.map(|secret| secret.reveal().to_owned()).or(password);
        let credentials = match &secret {
            Some(token) if login.is_empty() => Some(("Bearer", token.clone())),
            Some(password) => Some(("Basic", BASE64_STANDARD.encode(format!("{}:{password}", percent_decoded(user))))),
            None if login.is_empty() => None,
            None => return Err(DestinationError::NoPassword),
        };

        for (index, label) in labels.iter().enumerate() {
            check_label(label, &labels[..index]).map_err(|problem| DestinationError::Label(label.clone(), problem))?;
        }
        let service = labels.iter().position(|label| label.split('=').next() == Some(SERVICE_LABEL));
        let service = service.map(|index| labels.remove(index).split_off(SERVICE_LABEL.len() + 1));
        if tenant.as_ref().is_some_and(|id| id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(DestinationError::Tenant);
        }

        let host = authority.host().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let config = ureq::Agent::config_builder()
            .tls_config(heft_import::remote::tls(roots(authorities.as_deref())?))
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .timeout_global(Some(REQUEST_TIME))
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(concat!("heft/", env!("CARGO_PKG_VERSION")));
        let prefix = uri.path().trim_end_matches('/');
        Ok(Self {
            url: format!("{scheme}://{server}{}/ingest", prefix.strip_suffix("/ingest").unwrap_or(prefix)),
            exposes_secret: secret.is_some() && scheme == "http" && !is_local,
            authorization: credentials.as_ref().map(|(scheme, value)| format!("{scheme} {value}")),
            secrets: credentials.map(|(_, value)| value).into_iter().chain(secret).collect(),
            tenant,
            service,
            labels,
            agent: config.build().into(),
        })
    }

    fn query(&self, push: &Push) -> String {
        let of_program = || push.program.replace(|c| !is_service_character(c), "_");
        let name = format!("{}{{{}}}", self.service.clone().unwrap_or_else(of_program), self.labels.join(","));
        let [from, until] = [push.from, push.until].map(|time| time.as_secs().to_string());
        let pairs = [("name", &*name), ("from", &from), ("until", &until), ("format", "pprof"), ("spyName", "heft")];
        form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
    }

    pub(super) fn send(&self, push: &Push) -> Result<(), Failure> {
        let mut request = self.agent.post(format!("{}?{}", self.url, self.query(push)));
        for (name, value) in [("Authorization", &self.authorization), ("X-Scope-OrgID", &self.tenant)] {
            if let Some(value) = value {
                request = request.header(name, value);
            }
        }
        let sent = request.content_type("application/octet-stream").send(&push.profile[..]);
        let response = sent.map_err(|error| Failure { reason: error.to_string(), is_retryable: true })?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        let body = response.into_body().into_with_config().limit(MAX_REPLY_BYTES).lossy_utf8(true).read_to_string();
        // A server may quote the request, and with it the secret.
        let body = self.secrets.iter().fold(body.unwrap_or_default(), |body, secret| body.replace(secret, "…"));
        let excerpt: String = body.trim().chars().take_while(|&c| c != '\n').take(SHOWN_REPLY_CHARACTERS).collect();
        Err(Failure {
            reason: format!("it answered {status}{}{excerpt}", if excerpt.is_empty() { "" } else { ": " }),
            is_retryable: status.is_server_error() || [408, 429].contains(&status.as_u16()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn destination(url: &str, secret: Option<&str>) -> Result<Destination, DestinationError> {
        let secret = secret.map(|text| Secret::new(text).unwrap());
        Destination::new(PushOptions { url: url.into(), secret, ..PushOptions::default() })
    }

    #[test]
    fn credentials_move_from_the_url_to_a_header() {
        for (url, secret, bare, header) in [
            ("http://host:4040", None, "http://host:4040/ingest", None),
            ("https://host/a/ingest/", Some("t"), "https://host/a/ingest", Some("Bearer t")),
            ("https://me@host/a", Some("p+@"), "https://host/a/ingest", Some("Basic bWU6cCtA")),
            ("https://me:p+%40@[::1]:1", None, "https://[::1]:1/ingest", Some("Basic bWU6cCtA")),
        ] {
            let destination = destination(url, secret).unwrap();
            assert_eq!((&*destination.url, destination.authorization.as_deref()), (bare, header));
        }
        for bad in
            ["host:4040", "ftp://host", "http://host?a=b", "http://me:1/b@host", "http://me:a#b@host", "http://me@host"]
        {
            assert!(destination(bad, None).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_secret_is_exposed_only_by_plain_http_to_another_machine() {
        let exposes = |url| destination(url, Some("t")).unwrap().exposes_secret;
        assert_eq!(["http://host", "https://host", "http://127.0.0.1:1"].map(exposes), [true, false, false]);
    }
}
