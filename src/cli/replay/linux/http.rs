//! Asks a member for a small JSON document.

use super::process::{self, Process};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(2);
const ANSWER_BYTES: u64 = 1 << 20;

/// A port of one of the replay's own members.
pub struct Endpoint {
    pub address: SocketAddr,
    /// With TLS: the options of `openssl s_client` that show the member's own certificate.
    pub tls: Option<Vec<String>>,
}

impl Endpoint {
    /// Sends a GET, or a POST if there is a body. `None` unless the answer is JSON with status 200.
    pub fn ask(&self, path: &str, body: &str) -> Option<Value> {
        let (method, length) = (if body.is_empty() { "GET" } else { "POST" }, body.len());
        // Use HTTP/1.0, so that the answer is not chunked.
        let request = format!(
            "{method} {path} HTTP/1.0\r\nHost: {}\r\nContent-Length: {length}\r\n\r\n{body}",
            self.address
        );
        match &self.tls {
            Some(options) => self.exchange_over_tls(&request, options),
            None => self.exchange(&request),
        }
    }

    fn exchange(&self, request: &str) -> Option<Value> {
        let mut stream = TcpStream::connect_timeout(&self.address, PATIENCE).ok()?;
        stream.set_read_timeout(Some(PATIENCE)).ok()?;
        stream.write_all(request.as_bytes()).ok()?;
        document(stream.take(ANSWER_BYTES))
    }

    fn exchange_over_tls(&self, request: &str, options: &[String]) -> Option<Value> {
        let mut command = process::system("openssl");
        command.args(["s_client", "-quiet", "-connect", &self.address.to_string()]).args(options);
        let (mut client, mut answer) = (Process::client(command, request).ok()?, None);
        let has_answered = || {
            let has_ended = client.code().is_some();
            answer = document(&client.output_from(0)?[..]);
            Ok(has_ended || answer.is_some())
        };
        super::waiting::poll(PATIENCE, has_answered).ok()?;
        answer
    }
}

/// Reads no further than the document's end, because 3.5 may keep the connection open for seconds.
fn document(answer: impl Read) -> Option<Value> {
    let mut answer = BufReader::new(answer);
    let mut head = answer.by_ref().lines().map_while(Result::ok);
    head.next().filter(|line| line.split(' ').nth(1) == Some("200"))?;
    head.find(String::is_empty)?;
    serde_json::Deserializer::from_reader(answer).into_iter().next()?.ok()
}
