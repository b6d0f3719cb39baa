//! A stand-in for Pyroscope's `/ingest`, which enforces the limits that the real one has by default.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use heft_pprof::Message;

use crate::publish::Pprof;
use crate::support::wait_until;

const BURST_BYTES: f64 = (2 << 20) as f64;
const BYTES_PER_SECOND: f64 = (4 << 20) as f64;

pub struct Pyroscope {
    listener: TcpListener,
    /// The rate limiter's bucket: how many bytes it would admit, and when that was.
    allowance: (f64, Instant),
}

impl Pyroscope {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { listener, allowance: (BURST_BYTES, Instant::now()) }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.local_addr().unwrap()
    }

    /// Answers one request, and returns its head and its profile. It panics at one that is over a limit.
    pub fn ingest(&mut self, status: &str, reply: &str) -> (String, Pprof) {
        let mut stream = None;
        wait_until("a profile is pushed", || {
            stream = self.listener.accept().ok();
            stream.is_some()
        });
        let (mut reader, mut head) = (BufReader::new(stream.unwrap().0), String::new());
        while reader.read_line(&mut head).unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        reader.read_exact(&mut body).unwrap();
        let profile = Pprof::parse(&body);
        self.check_limits(&head, &profile.0);
        let answer =
            format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{reply}", reply.len());
        reader.get_mut().write_all(answer.as_bytes()).unwrap();
        (head, profile)
    }

    fn check_limits(&mut self, head: &str, profile: &heft_pprof::Profile) {
        let name = head.split(['?', '&']).find_map(|pair| pair.strip_prefix("name=")).unwrap();
        // The server adds four labels to those in the name.
        assert!(name.matches("%3D").count() + 4 <= 30, "too many labels");
        assert!(profile.samples.len() <= 16_000, "{} samples", profile.samples.len());
        assert!(profile.samples.iter().all(|sample| sample.location_ids.len() <= 1000), "a stack would be cut");
        assert!(profile.strings.iter().all(|text| text.len() <= 65_535), "a name would be cut");

        let (taken, now) = (UNIX_EPOCH + Duration::from_nanos(profile.time_nanos as u64), SystemTime::now());
        assert!((now - Duration::from_secs(3600)..now + Duration::from_secs(600)).contains(&taken), "{taken:?}");

        // A burst is less than the 4 MiB that one profile may have, so this enforces both.
        let (left, since) = self.allowance;
        let allowed = BURST_BYTES.min(left + since.elapsed().as_secs_f64() * BYTES_PER_SECOND);
        let bytes = (profile.encoded_len() + name.len()) as f64;
        assert!(bytes <= allowed, "{bytes} bytes, where the rate limit allows {allowed}");
        self.allowance = (allowed - bytes, Instant::now());
    }
}
