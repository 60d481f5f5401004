//! What etcd logs about a name that does not resolve.

use super::Level::{Error, Warning};
use super::Log;
use crate::etcd::url::Url;
use crate::etcd::version::Change;

impl Log {
    pub(crate) fn lookup_failed(&mut self, url: &Url) {
        let (host, error) = (url.authority(), url.lookup_error());
        let text = format!("failed resolving host {host} ({error}); retrying in 1s");
        self.lookup(url, (Warning, &text), "failed to resolve URL Host");
    }

    pub(crate) fn lookup_abandoned(&mut self, url: &Url) {
        let text = format!("could not resolve host {}", url.authority());
        self.lookup(url, (Error, &text), "failed to resolve URL Host; returning");
    }

    fn lookup(&mut self, url: &Url, (level, text): (super::Level, &str), message: &str) {
        // In 3.4 this package always logs with zap, even when the others use capnslog.
        let usual = self.zap;
        self.zap |= self.version.has(Change::PlainRaftLogger);
        self.plain(level, "pkg/netutil", text);
        self.record(
            Warning,
            "netutil/netutil.go",
            message,
            &[
                ("url", &url.to_string()),
                ("host", &url.authority()),
                ("retry-interval", &"1s"),
                ("error", &url.lookup_error()),
            ],
        );
        self.zap = usual;
    }
}
