use crate::support::raftlab;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(site: &Path) -> Server {
        let mut command = Command::new(env!("CARGO_BIN_EXE_raftlab"));
        command.args(["serve", "--port", "0", "--dir"]).arg(site).stdout(Stdio::piped());
        let mut server = Server { process: command.spawn().unwrap(), address: String::new() };
        let mut line = String::new();
        BufReader::new(server.process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        server.address = line.split('/').nth(2).unwrap().to_owned();
        server
    }

    fn ask(&self, request: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{request} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// A small site, with a file beside it that is none of the site's.
fn site(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).join("site");
    std::fs::create_dir_all(folder.join("scenarios")).unwrap();
    for (file, text) in [
        ("index.html", "the page"),
        ("app.wasm", "the code"),
        ("scenarios/my own.raft", "raftlab 1"),
        (".hidden", "private"),
        ("../beside.txt", "private"),
    ] {
        std::fs::write(folder.join(file), text).unwrap();
    }
    folder
}

#[test]
fn a_folder_is_served_on_loopback_with_the_types_that_browsers_need() {
    let server = Server::start(&site("types"));
    assert!(server.address.starts_with("127.0.0.1:"));
    // A browser keeps connections open with nothing on them.
    let _idle: Vec<_> = (0..8).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    for (path, kind, body) in [
        ("/", "text/html", "the page"),
        ("/index.html?embed", "text/html", "the page"),
        ("/app.wasm", "application/wasm", "the code"),
        ("/scenarios/my%20own.raft", "text/plain", "raftlab 1"),
    ] {
        let response = server.ask(&format!("GET {path}"));
        assert!(response.starts_with("HTTP/1.1 200"), "{response}");
        assert!(response.contains(kind) && response.ends_with(body), "{response}");
    }
    assert!(server.ask("POST /").starts_with("HTTP/1.1 405"));
    assert!(server.ask("not a request").starts_with("HTTP/1.1 400"));
}

#[test]
fn head_is_answered_as_get_is_but_for_the_body() {
    let server = Server::start(&site("head"));
    let head = server.ask("HEAD /");
    assert!(head.contains("content-length: 8\r\n"), "{head}");
    assert_eq!(head + "the page", server.ask("GET /"));
}

#[test]
fn nothing_but_the_site_is_served() {
    let folder = site("bounds");
    let server = Server::start(&folder);
    let beside = folder.with_file_name("beside.txt");
    #[cfg(unix)]
    let _ = std::os::unix::fs::symlink(&beside, folder.join("link.txt"));
    let absolute = format!("/{}", beside.display()).replace(' ', "%20");
    for path in [
        "/../beside.txt",
        "/%2e%2e%2fbeside.txt",
        "/.hidden",
        "/link.txt",
        "/scenarios",
        "/%00",
        &absolute,
    ] {
        assert!(server.ask(&format!("GET {path}")).starts_with("HTTP/1.1 404"), "{path}");
    }
}

#[test]
fn serve_says_what_is_in_its_way() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, site) = (taken.local_addr().unwrap().port().to_string(), site("refusals"));
    for (arguments, advice) in [
        (&["serve"][..], "scripts/build"),
        (&["serve", "--dir", "src"], "holds no index.html"),
        (&["serve", "--dir", "nowhere"], "cannot read nowhere"),
        (&["serve", "--dir", site.to_str().unwrap(), "--port", &port], "another with --port"),
    ] {
        let output = raftlab(arguments, "");
        assert_eq!(output.code, 2);
        assert!(output.stderr.contains(advice), "{}", output.stderr);
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = raftlab(&["completions", shell], "").stdout;
        assert!(script.contains("search") && script.contains("faults"), "{shell}");
    }
}
