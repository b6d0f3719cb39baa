//! `heft record --listen` and `--push`.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{SystemTime, UNIX_EPOCH};

use heft_pprof::Message;

use crate::pyroscope::Pyroscope;
use crate::support::{Folder, Running, has, wait_until};

/// What `service.c` allocates for one byte of its input.
const ROUND_BYTES: i64 = 6_400_000;

pub struct Pprof(pub heft_pprof::Profile);

impl Pprof {
    pub fn parse(gzipped: &[u8]) -> Self {
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(gzipped).read_to_end(&mut bytes).unwrap();
        Self(heft_pprof::Profile::decode(&bytes[..]).unwrap())
    }

    pub fn text(&self, id: i64) -> &str {
        str::from_utf8(&self.0.strings[id as usize]).unwrap()
    }

    pub fn types(&self) -> Vec<&str> {
        self.0.sample_types.iter().map(|kind| self.text(kind.name)).collect()
    }

    /// The sum over the samples whose innermost function this is.
    pub fn own(&self, sample_type: &str, function: &str) -> i64 {
        let column = self.types().iter().position(|name| *name == sample_type).unwrap();
        let innermost = |sample: &heft_pprof::Sample| {
            let line = self.0.locations[sample.location_ids[0] as usize - 1].lines[0];
            self.text(self.0.functions[line.function_id as usize - 1].name)
        };
        self.0.samples.iter().filter(|sample| innermost(sample) == function).map(|sample| sample.values[column]).sum()
    }
}

struct Service {
    folder: Folder,
    running: Running,
}

impl Service {
    fn start(folder: Folder, options: &str) -> Self {
        let mut running = folder.start(&format!("heft record --only heap -o run.heft {options} ./service 2>log"));
        assert!(running.line().parse::<u32>().is_ok(), "{:?}", fs::read_to_string(folder.path("log")));
        Self { folder, running }
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path("log")).unwrap()
    }

    fn address(&self) -> String {
        wait_until("it serves", || self.log().contains("/debug/pprof/heap"));
        self.log().split('/').nth(2).unwrap().into()
    }

    fn allocate_a_round(&mut self) {
        self.running.child.stdin.as_mut().unwrap().write_all(b"x").unwrap();
    }

    /// `rest` follows the first line.
    fn request(&self, line: &str, rest: &str) -> (u16, Vec<u8>) {
        let (mut stream, mut answer) = (TcpStream::connect(self.address()).unwrap(), Vec::new());
        stream.write_all(format!("{line} HTTP/1.0\r\n{rest}\r\n").as_bytes()).unwrap();
        stream.read_to_end(&mut answer).unwrap();
        let body = answer.split_off(answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
        (String::from_utf8_lossy(&answer[9..12]).parse().unwrap(), body)
    }

    fn profile(&self, page: &str) -> Pprof {
        let (status, body) = self.request(&format!("GET /debug/pprof/{page}"), "");
        assert_eq!(status, 200, "{}", String::from_utf8_lossy(&body));
        Pprof::parse(&body)
    }

    fn wait_for_a_round(&mut self) {
        self.allocate_a_round();
        wait_until("it is served", || self.profile("heap").own("alloc_space", "serve") == ROUND_BYTES);
    }

    fn end(&mut self) {
        self.running.feed("");
        assert_eq!(self.running.status(), Some(0));
    }
}

#[test]
fn the_heap_is_served_while_the_program_runs() {
    let folder = Folder::with("service.c");
    folder.run("echo xxx | heft record --only heap -o run.heft ./service").succeeds();
    let mut service = Service::start(folder, "--listen 0");
    let _silent_client = TcpStream::connect(service.address()).unwrap();
    assert_eq!(service.profile("heap").own("alloc_space", "serve"), 0, "the file's earlier recording is served");
    let before_the_round = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos() as i64;
    service.wait_for_a_round();

    let [heap, allocs] = ["heap", "allocs"].map(|page| service.profile(page));
    assert!(
        heap.0.time_nanos >= before_the_round && heap.0.duration_nanos == 0,
        "it is not dated by when it was taken"
    );
    assert_eq!(heap.types(), ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]);
    assert_eq!([&heap, &allocs].map(|one| one.text(one.0.default_sample_type)), ["inuse_space", "alloc_space"]);
    assert_eq!([heap.own("inuse_space", "keep_state"), heap.own("inuse_space", "serve")], [12345, 0]);
    assert_eq!(allocs.own("alloc_objects", "serve"), 100_000);
    let url = format!("http://{}/pprof/heap", service.address());
    let fetched = service.folder.run(&format!("JEPROF_TMPDIR=. heft jeprof --collapsed {url}")).succeeds();
    assert!(fetched.stdout.contains(";main;keep_state 12345\n"), "{}", fetched.stdout);

    for (line, rest, status) in [
        ("GET /debug/pprof/", "Host: localhost:1\r\n", 200),
        ("GET /debug/pprof/heap", "Host: example.com\r\n", 403),
        ("GET /debug/pprof/profile", "", 404),
        ("POST /elsewhere", "", 405),
        ("POST /pprof/symbol", "Content-Length: 0\r\n", 200),
        ("DELETE /debug/pprof/heap", "", 405),
        ("GET /debug/pprof/heap?seconds=0", "", 400),
        ("GET /debug/pprof/heap?seconds=3601", "", 400),
    ] {
        assert_eq!(service.request(line, rest).0, status, "{line}");
    }
    service.end();
}

#[test]
fn a_delta_holds_only_what_happened_meanwhile() {
    let mut service = Service::start(Folder::with("service.c"), "--listen 0");
    service.wait_for_a_round();
    // Written after the file's last flush or near it, so it falls in this stretch, unless the machine stalls.
    service.allocate_a_round();
    let delta = service.profile("allocs?seconds=2");
    assert_eq!(delta.0.duration_nanos, 2_000_000_000);
    assert_eq!([delta.own("inuse_space", "keep_state"), delta.own("alloc_space", "keep_state")], [0, 0]);
    service.end();
    let exported = "heft report run.heft --metric allocated --format pprof -o whole.pb.gz";
    service.folder.run(exported).succeeds();
    let started = Pprof::parse(&fs::read(service.folder.path("whole.pb.gz")).unwrap()).0.time_nanos;
    let from = delta.0.time_nanos - delta.0.duration_nanos - started;
    let table = service.folder.table(&format!("--metric allocated --from {from}ns --to {}ns", from + 2_000_000_000));
    assert_eq!(delta.own("alloc_space", "serve"), table.own("serve"));
}

#[test]
fn a_token_guards_every_route_and_stays_secret() {
    let folder = Folder::with("service.c");
    fs::write(folder.path("token"), "sesame\n").unwrap();
    let service = Service::start(folder, "--listen 127.0.0.1:0 --listen-token-file token");
    for (offer, status) in [("Bearer sesame", 200), ("Basic bWU6c2VzYW1l", 200), ("Bearer sesam", 401), ("", 401)] {
        assert_eq!(service.request("GET /pprof/symbol", &format!("Authorization: {offer}\r\n")).0, status, "{offer}");
    }
    assert_eq!(service.request("GET /debug/pprof/heap", "").0, 401);
    let inherited = service.folder.run("HEFT_LISTEN_TOKEN=sesame heft record --only heap --listen 0 env").succeeds();
    assert!(inherited.stdout.contains("PATH=") && !(inherited.stdout + &inherited.stderr).contains("sesame"));
}

#[test]
fn wrong_settings_stop_the_run_before_it_starts() {
    let (folder, taken) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let push = "--push http://127.0.0.1:0";
    for (options, cause) in [
        ("--listen 192.0.2.1:6060".into(), "takes a token"),
        (format!("--listen {}", taken.local_addr().unwrap()), "already in use"),
        ("--listen 0 --listen-token-file /dev/null".into(), "it is empty"),
        ("--listen 0 --listen-token-file /dev/zero".into(), "larger than 4 MiB"),
        ("--label a=b".into(), "--push"),
        ("--push ftp://me:sesame@127.0.0.1".into(), "takes a URL"),
        (format!("{push} --label 'a=b,c}}'"), "no comma"),
        (format!("{push} --label a=1 --label a=2"), "given twice"),
        (format!("{push} --label a.b=1 --label a_b=2"), "given twice"),
        (format!("{push} --label a={}", "x".repeat(2049)), "at most 2,048"),
        ((0..27).fold(push.into(), |options, key| format!("{options} --label k{key}=1")), "at most 26 labels"),
        (format!("{push} --push-ca /dev/null"), "no certificate"),
    ] {
        let finished = folder.run(&format!("heft record {options} touch ran"));
        assert!(!finished.stderr.contains("sesame") && !folder.path("ran").exists());
        finished.fails(2, cause);
    }
}

#[test]
fn a_push_is_cut_to_pyroscopes_limits_with_its_totals_right() {
    let (folder, mut server) = (Folder::with("many_stacks.c"), Pyroscope::new());
    let push = format!("--push http://{} --push-interval 1s", server.address());
    let mut running = folder.start(&format!("heft record -q --only heap -o run.heft {push} ./many_stacks 2>log"));
    let (mut allocated, mut last) = ([0, 0], None);
    let total = |profile: &Pprof, column: usize| profile.0.samples.iter().map(|it| it.values[column]).sum::<i64>();
    wait_until("the last block is pushed with its names", || {
        let profile = last.insert(server.ingest("200 OK", "").1);
        allocated = [0, 1].map(|column| allocated[column] + total(profile, column));
        profile.own("inuse_space", "bottom") > 0
    });
    let profile = last.unwrap();
    assert_eq!(["leaf", "bottom"].map(|name| profile.own("inuse_space", name)), [32_768 * 16, 1000]);
    let pushed = [allocated[0], allocated[1], total(&profile, 2), total(&profile, 3)];
    let tables = ["allocated --blocks", "allocated", "live --blocks", "live"];
    assert_eq!(pushed, tables.map(|metric| folder.table(&format!("--metric {metric}")).sum()));
    assert!(profile.0.samples.len() > 14_000, "only {} samples are left", profile.0.samples.len());
    assert!(profile.0.comments.iter().any(|&comment| profile.text(comment).contains("[omitted]")));
    assert!(fs::read_to_string(folder.path("log")).unwrap().contains("[omitted]"));
    drop(server);
    running.feed("");
    assert_eq!(running.status(), Some(0));
}

#[test]
fn pushes_are_retried_and_count_each_allocation_once() {
    let (folder, mut server) = (Folder::with("service.c"), Pyroscope::new());
    let url = format!("http://me:sesame@{}/under", server.address());
    let mut service =
        Service::start(folder, &format!("--push {url} --push-interval 1s --push-tenant a --label 'b=c &d'"));
    service.allocate_a_round();
    let (head, refused) = server.ingest("503 Busy", "who is sesame?");
    let (again, mut last) = server.ingest("200 OK", "");
    assert!(head == again && refused.0 == last.0);
    for part in [
        "POST /under/ingest?name=service%7Bb%3Dc+%26d%7D&from=",
        "&format=pprof&",
        "authorization: Basic bWU6c2VzYW1l\r\n",
        "x-scope-orgid: a\r\n",
    ] {
        assert!(head.contains(part), "{head}");
    }
    // By size and not by name, since the first profiles may come before the names.
    let in_rounds = |profile: &Pprof| -> i64 {
        let values = profile.0.samples.iter().map(|sample| &sample.values);
        values.filter(|values| values[1] == 64 * values[0]).map(|values| values[1]).sum()
    };
    let mut allocated = in_rounds(&last);
    service.allocate_a_round();
    wait_until("a profile has only the live heap", || {
        let next = server.ingest("200 OK", "").1;
        assert_eq!(next.0.time_nanos, last.0.time_nanos + next.0.duration_nanos);
        (allocated, last) = (allocated + in_rounds(&next), next);
        allocated >= 2 * ROUND_BYTES && last.own("inuse_space", "keep_state") == 12345 && in_rounds(&last) == 0
    });
    assert_eq!([allocated, last.own("alloc_space", "keep_state")], [2 * ROUND_BYTES, 0]);
    assert!(service.log().contains("503 Service Unavailable: who is …?"), "{}", service.log());
    assert!(service.log().contains("takes profiles again") && !service.log().contains("sesame"));
}

#[test]
#[ignore = "slow"]
fn a_server_that_never_answers_stops_neither_the_program_nor_heft() {
    let (folder, listener) = (Folder::with("service.c"), TcpListener::bind("127.0.0.1:0").unwrap());
    let options = format!("--push http://{} --push-interval 1s --buffer 64K", listener.local_addr().unwrap());
    let mut service = Service::start(folder, &options);
    let _unanswered = listener.accept().unwrap();
    for _ in 0..10 {
        service.allocate_a_round();
    }
    service.end();
    assert!(service.log().contains("gave up waiting"), "{}", service.log());
    assert_eq!(service.folder.table("--metric allocated").own("serve"), 10 * ROUND_BYTES);
}

#[test]
#[ignore = "slow"]
fn tls_is_verified() {
    const SERVER: &str = r#"
import http.server, ssl
class Ingest(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        print(self.headers["Authorization"], flush=True)
        self.send_response(200)
        self.end_headers()
server, tls = http.server.HTTPServer(("127.0.0.1", 0), Ingest), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("cert.pem", "key.pem")
server.socket = tls.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()"#;
    if !has("openssl python3") {
        return;
    }
    let folder = Folder::with("inlined.c");
    let certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false";
    folder.run(certify).succeeds();
    fs::write(folder.path("server.py"), SERVER).unwrap();
    let mut server = folder.start("python3 server.py");
    let record = format!("heft record --only heap --push https://127.0.0.1:{}", server.line());
    folder
        .run(&format!("HEFT_PUSH_SECRET=a {record} ./inlined"))
        .succeeds()
        .says("certificate")
        .says("1 of 1 profiles");
    let trusting = folder.run(&format!("HEFT_PUSH_SECRET=b {record} --push-ca cert.pem ./inlined")).succeeds();
    assert!(!trusting.stderr.contains("warning"), "{}", trusting.stderr);
    assert_eq!(server.line(), "Bearer b");
}

#[test]
#[ignore = "needs Go"]
fn the_real_pprof_and_jeprof_read_the_endpoint() {
    if !has("go jeprof curl") {
        return;
    }
    for link in ["-pie", "-no-pie"] {
        let folder = Folder::new();
        folder.run(&format!("gcc -O2 -g -w {link} -o service \"$PROGRAMS/service.c\"; echo sesame > token")).succeeds();
        let mut service = Service::start(folder, "--listen 0 --listen-token-file token");
        service.allocate_a_round();
        let url = format!("http://me:sesame@{}", service.address());
        let shows = |command: &str, figure: &str, name: &str| {
            let report = service.folder.run(&format!("PPROF_TMPDIR=. JEPROF_TMPDIR=. {command}")).succeeds().stdout;
            report.lines().any(|line| line.trim_start().starts_with(figure) && line.contains(name))
        };
        let go = "go tool pprof -top -unit B -nodefraction 0";
        wait_until("it is served", || shows(&format!("{go} {url}/debug/pprof/allocs"), "6400000B", "serve"));
        assert!(shows(&format!("{go} -lines {url}/debug/pprof/heap"), "12345B", "service.c:9"));
        assert!(!shows(&format!("{go} -seconds 1 {url}/debug/pprof/heap"), "12345B", "keep_state"));
        assert!(shows(&format!("jeprof --text --show_bytes {url}/pprof/heap"), "12345 ", "keep_state"));
        assert!(shows(&format!("jeprof --text --alloc_objects {url}/pprof/heap"), "100000 ", "serve"));
        let by_line = format!("jeprof --text --show_bytes --lines \"$PWD/service\" {url}/pprof/heap");
        assert!(shows(&by_line, "12345 ", "service.c:9"), "{link}");
    }
}
