//! The limits of a Pyroscope server with default settings, under the names of its flags.

/// `validation.max-profile-stacktrace-samples`. A profile with more is refused.
pub const MAX_SAMPLES: usize = 16_000;
/// Before compression. `validation.max-profile-size-bytes` is 4 MiB, but the rate limiter never admits a profile
/// that, with its labels, is larger than `distributor.ingestion-burst-size-mb`, which is 2 MiB. This leaves room for
/// the longest labels.
pub const MAX_PROFILE_BYTES: usize = 2_000_000;
/// Half of `distributor.ingestion-rate-limit-mb`, which all of a tenant's clients share.
pub const BYTES_PER_SECOND: f64 = (2 << 20) as f64;
/// `validation.max-profile-stacktrace-depth`. The server would drop the innermost frames, which are those that
/// allocate.
pub const MAX_DEPTH: usize = 1000;
/// `validation.max-profile-symbol-value-length`. The server would drop a name's start.
pub const MAX_STRING_BYTES: usize = 65_535;

/// `validation.max-label-names-per-series` is 30, of which `/ingest` adds `__name__`, `__delta__`, `service_name`
/// and [`SPY_LABEL`].
pub const MAX_LABELS: usize = 26;
pub const SPY_LABEL: &str = "pyroscope_spy";
/// `validation.max-length-label-name`
pub const MAX_LABEL_KEY_BYTES: usize = 1024;
/// `validation.max-length-label-value`
pub const MAX_LABEL_VALUE_BYTES: usize = 2048;
