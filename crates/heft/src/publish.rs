//! Serving and pushing the profile of a recording in progress.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use heft_publish::{Destination, Endpoint, PushOptions, Pusher, Secret, Server, Source};
use heft_report::{names, units};

use crate::small_file;

const HEADING: &str = "Serving and pushing";

#[derive(Args)]
#[group(id = "publishing")]
pub struct Arguments {
    /// Serve the heap to pprof, jeprof and scrapers. A port alone is on loopback; other addresses take a token
    #[arg(long, value_name = "ADDRESS", value_parser = heft_publish::parse_address, help_heading = HEADING)]
    listen: Option<SocketAddr>,
    /// Clients must give the token in this file [default: $HEFT_LISTEN_TOKEN]
    #[arg(long, value_name = "FILE", requires = "listen", help_heading = HEADING)]
    listen_token_file: Option<PathBuf>,
    /// Send the heap to this Pyroscope server: https://[USER@]HOST[:PORT]
    #[arg(long, value_name = "URL", help_heading = HEADING)]
    push: Option<String>,
    /// Label what is pushed. service_name is the program's name unless it is given
    #[arg(long, value_name = "KEY=VALUE", requires = "push", help_heading = HEADING)]
    label: Vec<String>,
    /// Push this often
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = parse_interval, requires = "push", help_heading = HEADING)]
    push_interval: Duration,
    /// The password of the URL's user, or without a user a bearer token [default: $HEFT_PUSH_SECRET]
    #[arg(long, value_name = "FILE", requires = "push", help_heading = HEADING)]
    push_secret_file: Option<PathBuf>,
    /// The tenant, on a server that has several
    #[arg(long, value_name = "ID", requires = "push", help_heading = HEADING)]
    push_tenant: Option<String>,
    /// Trust these certificate authorities, in PEM, and not the public ones
    #[arg(long, value_name = "FILE", requires = "push", help_heading = HEADING)]
    push_ca: Option<PathBuf>,
}

pub struct Publisher {
    prepared: SystemTime,
    interval: Duration,
    endpoint: Option<Endpoint>,
    destination: Option<Destination>,
    server: Option<Server>,
    pusher: Option<Pusher>,
}

/// As `terminal::say`, but without the lock on stderr, which the recorder takes to draw its status line.
fn say(message: &str) {
    let line = format!("heft: {}\n", names::printable(message));
    _ = rustix::io::retry_on_intr(|| rustix::io::write(std::io::stderr(), line.as_bytes()));
}

fn parse_interval(text: &str) -> Result<Duration, String> {
    // The recorder flushes once a second, so a shorter interval would find nothing new.
    let range = Duration::from_secs(1)..=Duration::from_secs(3600);
    Some(units::parse_time(text)?).filter(|time| range.contains(time)).ok_or("it must be from 1s to 1h".into())
}

fn read_small(path: &Path) -> Result<Vec<u8>> {
    small_file::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The variable is removed, so that the command does not inherit it.
fn take_secret(file: Option<&Path>, variable: &str) -> Result<Option<Secret>> {
    let value = std::env::var_os(variable);
    // SAFETY: heft has no other thread yet.
    unsafe { std::env::remove_var(variable) };
    let (bytes, place) = match (file, value) {
        (Some(path), _) => (read_small(path)?, path.display().to_string()),
        (None, Some(value)) => (value.into_encoded_bytes(), variable.into()),
        (None, None) => return Ok(None),
    };
    let secret = Secret::new(&String::from_utf8_lossy(&bytes));
    secret.map(Some).map_err(|problem| anyhow!("cannot use the secret in {place}: {problem}"))
}

impl Arguments {
    /// Checks the options before the command starts. It must start no thread.
    pub fn prepare(&self) -> Result<Publisher> {
        let destination = self.push.as_deref().map(|url| self.destination(url)).transpose()?;
        let bind = |address| -> Result<Endpoint> {
            Ok(Endpoint::bind(address, take_secret(self.listen_token_file.as_deref(), "HEFT_LISTEN_TOKEN")?)?)
        };
        let (endpoint, interval) = (self.listen.map(bind).transpose()?, self.push_interval);
        Ok(Publisher { prepared: SystemTime::now(), interval, endpoint, destination, server: None, pusher: None })
    }

    fn destination(&self, url: &str) -> Result<Destination> {
        let destination = Destination::new(PushOptions {
            url: url.into(),
            secret: take_secret(self.push_secret_file.as_deref(), "HEFT_PUSH_SECRET")?,
            tenant: self.push_tenant.clone(),
            labels: self.label.clone(),
            authorities: self.push_ca.as_deref().map(read_small).transpose()?,
        })?;
        if destination.exposes_secret {
            say(&format!("warning: the secret for {} travels unencrypted; use https", destination.url));
        }
        Ok(destination)
    }
}

impl Publisher {
    /// The recording has begun. The command is running by now, so a failure here stops nothing else.
    pub fn start(&mut self, recording: &Path) {
        let (endpoint, destination) = (self.endpoint.take(), self.destination.take());
        if (endpoint.is_some() || destination.is_some()) && !recording.is_file() {
            return say(&format!("warning: nothing is served or pushed: {} is not a file", recording.display()));
        }
        let source = Source { path: recording.into(), not_before: self.prepared };
        if let Some(endpoint) = endpoint {
            let address = endpoint.address;
            match endpoint.serve(source.clone()) {
                Ok(server) => {
                    self.server = Some(server);
                    say(&format!("serving http://{address}/debug/pprof/heap"));
                }
                Err(error) => say(&format!("cannot serve: {error}")),
            }
        }
        if let Some(destination) = destination {
            let started = Pusher::start(destination, source, self.interval, say);
            self.pusher = started.inspect_err(|error| say(&format!("cannot push: {error}"))).ok();
        }
    }

    /// The file is finished.
    pub fn finish(self) {
        drop(self.server);
        if let Some(pusher) = self.pusher {
            pusher.finish();
        }
    }
}
