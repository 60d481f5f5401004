//! Answers `GET` and `HEAD` for static files, one request a connection.

use httparse::{EMPTY_HEADER, Request, Status};
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::thread;
use std::time::Duration;

pub const INDEX: &str = "index.html";
/// A request can be large, because a browser sends the cookies of every app on 127.0.0.1.
const REQUEST_BYTES: usize = 128 << 10;
const HEADERS: usize = 128;
const PATIENCE: Duration = Duration::from_secs(60);

/// A file's bytes, by its path in the site.
type Files<'a> = &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync);

/// Serves the files until the process is ended.
pub fn serve(listener: &TcpListener, files: Files) {
    thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            // Each connection gets a thread, because a browser opens idle connections in advance.
            // If one fails or gets no thread, it is closed and the others go on.
            let _ = thread::Builder::new().spawn_scoped(scope, move || drop(answer(stream, files)));
        }
    });
}

/// Reads a file, unless it is outside `folder`. The folder's path must be canonical.
pub fn read_within(folder: &Path, name: &str) -> Option<Vec<u8>> {
    let path = folder.join(name).canonicalize().ok()?;
    path.starts_with(folder).then(|| std::fs::read(path).ok())?
}

fn answer(mut stream: TcpStream, files: Files) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let (mut buffer, mut filled) = (vec![0; REQUEST_BYTES], 0);
    loop {
        let read = stream.read(&mut buffer[filled..])?;
        filled += read;
        let mut headers = [EMPTY_HEADER; HEADERS];
        let mut request = Request::new(&mut headers);
        let response = match (request.parse(&buffer[..filled]), request.method, request.path) {
            (Ok(Status::Complete(_)), Some(method), Some(target)) => respond(method, target, files),
            (Ok(Status::Partial), ..) if read > 0 => continue,
            _ => head("400 Bad Request", None, 0),
        };
        return stream.write_all(&response);
    }
}

fn respond(method: &str, target: &str, files: Files) -> Vec<u8> {
    if !matches!(method, "GET" | "HEAD") {
        return head("405 Method Not Allowed", None, 0);
    }
    let path = target.split_once('?').map_or(target, |(path, _)| path);
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let name = Some(path.trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or(INDEX);
    let is_hidden = name.split('/').any(|part| part.starts_with('.'));
    let Some(bytes) = Some(name).filter(|_| !is_hidden).and_then(files) else {
        return head("404 Not Found", None, 0);
    };
    let mut response = head("200 OK", mime_guess::from_path(name).first_raw(), bytes.len());
    if method == "GET" {
        response.extend(bytes);
    }
    response
}

/// A response's header. It turns caching off, because file names stay the same from one release to
/// the next.
fn head(status: &str, kind: Option<&str>, length: usize) -> Vec<u8> {
    let kind = kind.unwrap_or("text/plain; charset=utf-8");
    let head = format!(
        "HTTP/1.1 {status}\r\n\
         content-type: {kind}\r\n\
         content-length: {length}\r\n\
         allow: GET, HEAD\r\n\
         cache-control: no-cache\r\n\
         x-content-type-options: nosniff\r\n\
         connection: close\r\n\r\n"
    );
    head.into_bytes()
}
