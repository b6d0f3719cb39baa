//! Debug files from servers on loopback: the real one, and others that misbehave.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use heft_pprof::Message;

use crate::support::{Finished, Folder, has, is_root, wait_until};
use crate::symbols::{STACK, WHOLE, stripped};

/// Gives every request this answer and keeps the connection open. Returns the URL, and the requests as they come.
fn serve(answer: Vec<u8>) -> (String, Receiver<String>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut open = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            _ = sender.send(lines.collect::<Vec<_>>().join("\n"));
            _ = stream.write_all(&answer);
            open.push(stream);
        }
    });
    (url, requests)
}

fn answer(status: u16, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

fn with_servers(folder: &Folder, urls: &str, script: &str) -> Finished {
    folder.run(&format!(
        "export DEBUGINFOD_URLS='{urls}' XDG_CACHE_HOME=\"$PWD/cache\" no_proxy='*' NO_PROXY='*'; {script}"
    ))
}

fn build_id(folder: &Folder) -> String {
    folder.run("readelf -n inlined | sed -n 's/.*Build ID: //p'").stdout.trim().into()
}

#[test]
fn a_download_is_checked_and_cached_and_so_is_a_miss() {
    let folder = stripped();
    folder.record("--only heap ./inlined");
    let (id, report) = (build_id(&folder), format!("heft report run.heft {STACK}"));
    let cached = folder.path(&format!("cache/debuginfod_client/{id}/debuginfo"));
    let count = |requests: &Receiver<String>| requests.try_iter().filter(|request| request.contains(&id)).count();
    let [right, wrong] = ["kept/full", "other/inlined"].map(|name| fs::read(folder.path(name)).unwrap());

    let (liar, _) = serve(answer(200, &wrong));
    assert!(with_servers(&folder, &liar, &report).says("another build id").stdout.contains("inlined+0x"));
    let (honest, requests) = serve(answer(200, &right));
    with_servers(&folder, &honest, &format!("DEBUGINFOD_MAXSIZE=100 {report}")).succeeds().says("DEBUGINFOD_MAXSIZE");
    with_servers(&folder, &honest, &format!("DEBUGINFOD_TIMEOUT=soon {report}")).fails(2, "DEBUGINFOD_TIMEOUT");
    assert_eq!((count(&requests), fs::read_dir(cached.parent().unwrap()).unwrap().count()), (1, 0));

    let (empty, misses) = serve(answer(404, b""));
    with_servers(&folder, &empty, &format!("{report} && {report}")).succeeds();
    assert_eq!(count(&misses), 1);

    with_servers(&folder, &format!("{empty} {honest}/"), "heft symbolize run.heft -o named.heft").says("downloaded");
    assert!(fs::read(&cached).unwrap() == right);
    assert!(with_servers(&folder, &honest, &report).stdout.ends_with(WHOLE));
    assert_eq!(count(&requests), 1);
}

#[test]
#[ignore = "slow"]
fn a_server_is_trusted_if_the_system_trusts_its_certificate() {
    const SERVER: &str = r#"
import http.server, ssl
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("authorities/cert.pem", "key.pem")
server.socket = tls.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()"#;
    if !has("openssl python3") {
        return;
    }
    let folder = stripped();
    folder.record("--only heap ./inlined");
    let certify = "mkdir authorities && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -keyout key.pem -out authorities/cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
        -addext basicConstraints=CA:false && openssl rehash authorities";
    folder.run(&format!("{certify} && install -D kept/full buildid/{}/debuginfo", build_id(&folder))).succeeds();
    fs::write(folder.path("server.py"), SERVER).unwrap();
    let mut server = folder.start("python3 server.py");
    let url = format!("https://127.0.0.1:{}", server.line());
    let report = |before: &str| {
        let script = format!("rm -rf cache; unset SSL_CERT_FILE SSL_CERT_DIR; {before} heft report run.heft {STACK}");
        with_servers(&folder, &url, &script).succeeds()
    };

    assert!(report("").says("certificate").stdout.contains("inlined+0x"));
    // The system's own store, replaced for this command alone.
    let replaced = r#"unshare -m sh -c 'mount --bind authorities /etc/ssl/certs && exec "$@"' sh"#;
    let trusting = ["SSL_CERT_FILE=authorities/cert.pem", "SSL_CERT_DIR=authorities"];
    for before in trusting.into_iter().chain(is_root().then_some(replaced)) {
        let named = report(before);
        assert!(named.stdout.ends_with(WHOLE), "{before}: {}", named.stderr);
    }
}

#[test]
#[ignore = "it waits for time limits"]
fn a_silent_server_is_asked_once_and_only_after_the_program_has_ended() {
    let folder = stripped();
    let (silent, requests) = serve(Vec::new());
    let record = "DEBUGINFOD_TIMEOUT=2 heft record -o run.heft sh -c './inlined; echo ended >&2; exit 3'";
    let run = with_servers(&folder, &silent.replace("//", "//user:secret@"), record).says("(DEBUGINFOD_TIMEOUT)");
    let is_in_order = run.stderr.split_once("ended\n").is_some_and(|(before, _)| !before.contains("debug data"));
    assert!(run.status == 3 && is_in_order && !run.stderr.contains("secret"), "{}", run.stderr);
    requests.recv().unwrap();
    assert_eq!(requests.try_iter().count(), 0);
    assert_eq!(folder.summary()["complete"], true);

    let (stalling, _) = serve(answer(200, &[0; 5000])[..1000].into());
    let report = "DEBUGINFOD_TIMEOUT=0 DEBUGINFOD_MAXTIME=1 heft report run.heft";
    with_servers(&folder, &stalling, report).succeeds().says("(DEBUGINFOD_MAXTIME)");
}

#[test]
#[ignore = "it starts debuginfod"]
fn the_real_server_names_a_recording_and_shares_its_cache() {
    if !has("debuginfod debuginfod-find curl") {
        return;
    }
    let folder = stripped();
    folder.run("gcc -shared -fPIC -o loopback.so \"$PROGRAMS/symbols/loopback.c\"").succeeds();
    let mut server = folder.start("env LD_PRELOAD=./loopback.so debuginfod -d index.sqlite -F kept");
    let port = std::iter::repeat_with(|| server.line())
        .take(100)
        .find_map(|line| line.strip_prefix("port ").map(String::from));
    let (url, id) = (format!("http://127.0.0.1:{}", port.unwrap()), build_id(&folder));
    let probe = format!("curl --noproxy '*' -sfo /dev/null {url}/buildid/{id}/debuginfo");
    wait_until("the server has indexed the file", || folder.run(&probe).status == 0);

    with_servers(&folder, &url, "heft record -o run.heft ./inlined").succeeds().says("debug data of inlined");
    assert!(folder.report(STACK).stdout.ends_with(WHOLE));

    // A profile that has neither names nor its binary needs the code as well.
    folder.report("--format pprof -o named.pb.gz");
    let mut bare = heft_pprof::Profile::decode(&*folder.shell("zcat named.pb.gz").output().unwrap().stdout).unwrap();
    for location in &mut bare.locations {
        location.lines.clear();
    }
    fs::write(folder.path("bare.pb"), bare.encode_to_vec()).unwrap();
    let report = with_servers(&folder, &url, &format!("rm inlined && heft report bare.pb {STACK}"));
    assert!(report.says("the code of inlined").stdout.ends_with(WHOLE));

    folder.run("rm -r kept").succeeds();
    let found = with_servers(&folder, &url, &format!("debuginfod-find debuginfo {id}")).succeeds();
    assert!(found.stdout.ends_with(&format!("cache/debuginfod_client/{id}/debuginfo\n")), "{}", found.stdout);
}
