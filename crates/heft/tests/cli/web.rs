//! The web app's server, and what it refuses. The app itself is tested in a browser, from `web/tests`.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::{Folder, Running, wait_until};

struct Server {
    /// With its port.
    host: String,
    /// The token, between slashes.
    home: String,
    _running: Running,
}

impl Server {
    fn start(folder: &Folder, command: &str) -> Self {
        let mut running = folder.start(command);
        let url = running.line();
        let address = url.strip_prefix("http://").unwrap();
        let (host, home) = address.split_at(address.find('/').unwrap());
        Self { host: host.into(), home: home.into(), _running: running }
    }

    /// `line` is a method and a path. Returns the status and all the rest.
    fn exchange(&self, line: &str, headers: &str, body: &[u8]) -> (u16, String) {
        let (mut stream, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        stream.write_all(&[format!("{line} HTTP/1.0\r\n{headers}\r\n\r\n").as_bytes(), body].concat()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    /// A request as the page makes it. Returns the status and the body.
    fn send(&self, method: &str, path: &str, body: &[u8]) -> (u16, String) {
        let headers = format!("Host: {0}\r\nOrigin: http://{0}\r\nContent-Length: {1}", self.host, body.len());
        let (status, response) = self.exchange(&format!("{method} {}{path}", self.home), &headers, body);
        (status, response.split_once("\r\n\r\n").unwrap().1.into())
    }

    #[track_caller]
    fn ask(&self, name: &str, question: Value) -> Value {
        let (status, body) = self.send("POST", &format!("api/{name}"), question.to_string().as_bytes());
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    #[track_caller]
    fn refuses(&self, name: &str, question: Value, expected: u16, cause: &str) {
        let (status, body) = self.send("POST", &format!("api/{name}"), question.to_string().as_bytes());
        assert!(status == expected && body.contains(cause), "{status}: {body}");
    }

    fn finished_job(&self) -> Value {
        wait_until("the recording is over", || self.ask("record-status", json!({}))["isRecording"] == false);
        self.ask("record-status", json!({}))
    }
}

fn launch(command: &str, output: &str) -> Value {
    json!({
        "target": "command", "command": command, "faults": false, "heap": true, "maxDepth": "64", "output": output,
        "bufferMegabytes": 4, "duration": "",
    })
}

#[test]
fn every_request_needs_the_token_a_loopback_host_and_its_own_origin() {
    let folder = Folder::new();
    let [server, other] = [(); 2].map(|()| Server::start(&folder, "heft ui --no-open"));
    assert!(server.host.starts_with("127.0.0.1:") && server.home.len() == 34 && server.home != other.home);
    let host = format!("Host: {}", server.host);
    let status = |line: String, headers: &str| server.exchange(&line, headers, b"").0;
    for (method, path) in [("GET", ""), ("GET", "app.js"), ("POST", "api/overview")] {
        assert_eq!(status(format!("{method} {}{path}", server.home), &host), 200);
    }
    for (method, path) in
        [("GET", ""), ("GET", "app.js"), ("POST", "api/overview"), ("GET", "csv/tree"), ("PUT", "upload")]
    {
        for home in ["/", &other.home, &server.home[..20]] {
            assert_eq!(status(format!("{method} {home}{path}"), &host), 403);
        }
        let origins = ["null", &format!("http://{}", other.host)].map(|origin| format!("{host}\r\nOrigin: {origin}"));
        for headers in ["Accept: */*", "Host: 127.0.0.1.invalid", &origins[0], &origins[1]] {
            assert_eq!(status(format!("{method} {}{path}", server.home), headers), 403, "{headers}");
        }
    }
    let (_, page) = server.exchange(&format!("GET {}", server.home), "Host: localhost:1", b"");
    assert!(page.contains("content-security-policy: default-src 'none'") && page.contains("app.js"), "{page}");
}

#[test]
fn the_browser_gets_an_address_that_works_once() {
    let folder = Folder::new();
    folder
        .run("printf '#!/bin/sh\\necho \"$1\" > given.tmp; mv given.tmp given' > browser; chmod +x browser")
        .succeeds();
    let server = Server::start(&folder, "env -u SUDO_UID BROWSER=./browser heft ui");
    wait_until("the browser has started", || folder.path("given").exists());
    let given = fs::read_to_string(folder.path("given")).unwrap();
    let line = given.trim().replace(&format!("http://{}", server.host), "GET ");
    assert!(!line.contains(server.home.trim_matches('/')));
    let [first, second] = [(); 2].map(|()| server.exchange(&line, "Host: localhost", b""));
    assert!(first.1.contains(&format!("location: {}", server.home)));
    assert_eq!((first.0, second.0), (303, 403));
}

#[test]
fn a_command_runs_without_a_shell_and_overwrites_nothing_unasked() {
    let folder = Folder::new();
    let server = Server::start(&folder, "heft ui --no-open");
    server.refuses("record-start", launch("true; touch marker", "run.heft"), 400, "no shell");
    let mut settings = launch("echo '$(touch marker)' *", "run.heft");
    fs::write(folder.path("run.heft"), "precious").unwrap();
    server.refuses("record-start", settings.clone(), 412, "run.heft already exists");
    assert_eq!(fs::read(folder.path("run.heft")).unwrap(), b"precious");

    settings["overwrite"] = true.into();
    for id in [0, 1] {
        server.ask("record-start", settings.clone());
        let job = server.finished_job();
        assert!(job["output"].as_str().unwrap().starts_with("$(touch marker) *\n") && job["recording"] == id, "{job}");
    }
    assert!(!folder.path("marker").exists());
    server.refuses("lanes", json!({ "scope": { "recording": 0 }, "family": "heap" }), 404, "not open");
    let lanes = server.ask("lanes", json!({ "scope": { "recording": 1 }, "family": "heap" }));
    assert_eq!(lanes["figure"], folder.table("--metric live --at peak").sum());
}

#[test]
fn a_recording_ends_whole_when_the_server_goes() {
    let folder = Folder::new();
    let server = Server::start(&folder, "heft ui --no-open");
    server.ask("record-start", launch("sh -c 'touch started; exec sleep 600'", "run.heft"));
    wait_until("the command has started", || folder.path("started").exists());
    server.refuses("record-start", launch("true", "other.heft"), 409, "already under way");
    drop(server);
    wait_until("the file is whole", || {
        let report = folder.run("heft report run.heft");
        report.status == 0 && !report.stderr.contains("cut short")
    });
}

#[test]
fn uploads_have_a_limit_and_stay_in_their_folder() {
    let folder = Folder::new();
    folder.record("--only heap -- ls");
    let server = Server::start(&folder, "env TMPDIR=. heft ui --no-open");
    let limit = server.ask("overview", json!({}))["uploadLimit"].as_u64().unwrap();
    let headers = format!("Host: localhost\r\nContent-Length: {}", limit + 1);
    let (status, text) = server.exchange(&format!("PUT {}upload?set=a&name=big", server.home), &headers, b"");
    assert!(status == 413 && text.contains("limited to 2.0 GiB"), "{text}");
    assert_eq!(server.send("PUT", "upload?set=a&name=..%2Foutside", b"").0, 400);

    assert_eq!(server.send("PUT", "upload?set=a&name=up.heft", &fs::read(folder.path("run.heft")).unwrap()).0, 200);
    assert_eq!(server.ask("open-upload", json!({ "set": "a" }))["recordings"], json!([0]));
    assert_eq!(folder.run("ls").stdout, "run.heft\n");
    let tree = server.ask("tree", json!({ "tree": { "metric": "allocated" } }));
    assert_eq!(tree["total"]["value"], folder.table("--metric allocated").sum());
}

#[test]
fn bad_input_gets_its_cause() {
    let folder = Folder::new();
    folder.run("heft ui --no-open missing.heft").fails(2, "cannot read missing.heft");
    folder.record("--only heap -- ls");
    let server = Server::start(&folder, "heft ui --no-open run.heft");
    folder.run(&format!("heft ui --no-open --port {}", &server.host[10..])).fails(2, "cannot listen on port");
    server.refuses("nothing", json!({}), 404, "no answer named");
    server.refuses("lanes", json!({ "scope": { "from": -1 } }), 400, "malformed");
    server.refuses("statistics", json!({ "scope": { "kinds": ["odd"] } }), 400, "none of zero-fill");
    server.refuses("events", json!({}), 400, "holds no page faults");
    server.refuses("event", json!({ "recording": 0, "id": u64::MAX }), 404, "no such fault");
    server.refuses("tree", json!({ "tree": { "metric": "allocated", "measured": { "at": "peak" } } }), 400, "no peak");
    assert_eq!(server.send("GET", "csv/events?question=%7B%7D", b"").0, 400);
    for (from, to, buckets) in [(0, u64::MAX, 1), (u64::MAX, 0, 0), (u64::MAX - 1, u64::MAX, usize::MAX)] {
        for family in ["faults", "heap", "rss"] {
            let question =
                json!({ "scope": { "from": from, "to": to }, "family": family, "lanes": [{}], "buckets": buckets });
            assert_eq!(server.ask("tracks", question)["tracks"].as_array().unwrap().len(), 1);
        }
    }
}

#[test]
fn record_can_open_what_it_has_written() {
    let folder = Folder::new();
    let server = Server::start(&folder, "env BROWSER=true heft record --only heap --open -o new.heft sleep 0");
    assert_eq!(server.ask("overview", json!({}))["recordings"][0]["name"], "new.heft");
}

#[test]
fn every_answer_has_the_caveats_of_the_terminal() {
    let folder = Folder::new();
    let release = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/0.1.0");
    // Without its last bytes a file is cut short, which bears on every figure.
    folder.run(&format!("head -c -3 {release}/perf.heft > run.heft; cp {release}/sampled.heft .")).succeeds();
    let server = Server::start(&folder, "heft ui --no-open run.heft sampled.heft");
    let has = |answer: &Value, id: &str| answer["caveats"].as_array().unwrap().iter().any(|it| it["id"] == id);

    let scope = json!({ "recording": 0 });
    let tree = json!({ "metric": "faults", "measured": { "scope": scope } });
    let area = &server.ask("areas", json!({ "scope": scope }))[0];
    // Each route reads its own fields of this.
    let question = json!({
        "scope": scope, "tree": tree, "family": "faults", "lane": {}, "lanes": [{}], "buckets": 1, "recording": 0,
        "id": 0, "function": "main", "selection": { "scope": scope }, "topic": "heap",
    });
    let mut plot = json!({ "scope": scope, "area": area["id"], "columns": 1, "rows": 1 });
    (plot["lowest"], plot["highest"]) = (area["lowest"].clone(), area["highest"].clone());
    let names = "overview catch-up lanes tracks probe statistics events event tree heaviest-stack source flame functions \
                 rss growth churn owners neighbours highlight heap-over-time site-blocks";
    for (name, question) in names.split(' ').map(|name| (name, &question)).chain([("plot", &plot)]) {
        assert!(has(&server.ask(name, question.clone()), "cut-short"), "{name}");
    }
    for (name, command) in [
        ("statistics", "report --stats kind"),
        ("events", "report --events"),
        ("tree", "report --metric faults"),
        ("owners", "report --by owner"),
        ("rss", "explain rss"),
        ("growth", "explain growth"),
        ("churn", "explain churn"),
    ] {
        let terminal = folder.run(&format!("heft {command} run.heft --format json")).stdout;
        let terminal: Value = serde_json::from_str(&terminal).unwrap();
        assert_eq!(server.ask(name, question.clone())["caveats"], terminal["caveats"], "{name}");
    }
    let lanes = |family| server.ask("lanes", json!({ "scope": { "recording": 1 }, "family": family }));
    assert_eq!(["heap", "allocation-rate", "rss"].map(|family| has(&lanes(family), "sampled")), [true, true, false]);
}
