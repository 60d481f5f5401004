//! When the v3 client sends a request again, and how it words a failure.

use std::time::Duration;

use super::{Client, Flow};
use crate::etcd::ctl::arguments;
use crate::etcd::error::ServerError;
use crate::etcd::go;
use crate::etcd::log::Retry;
use crate::etcd::membership::Reconfiguration;
use crate::etcd::rpc::{Call, Failure, Reply, Request};
use crate::etcd::version::Change;

const MAX_ATTEMPTS: usize = 100;
const BACKOFF: Duration = Duration::from_millis(25);
const DEADLINE: &str = "context deadline exceeded";
const UNAVAILABLE: &str = "Unavailable";

/// The reply, or the error as the client words it.
type Outcome = Result<Reply, String>;

/// The gRPC method, and whether the client thinks it safe to call twice.
fn method(request: &Request) -> (&'static str, bool) {
    match request {
        Request::Put { .. } => ("KV/Put", false),
        Request::Delete { .. } => ("KV/DeleteRange", false),
        Request::Get { .. } | Request::Health => ("KV/Range", true),
        Request::MemberList { .. } => ("Cluster/MemberList", true),
        Request::Reconfigure(Reconfiguration::Add(_)) => ("Cluster/MemberAdd", false),
        Request::Reconfigure(Reconfiguration::Remove(_)) => ("Cluster/MemberRemove", false),
        Request::Reconfigure(Reconfiguration::Update(..)) => ("Cluster/MemberUpdate", false),
        Request::Reconfigure(Reconfiguration::Promote(_)) => ("Cluster/MemberPromote", false),
        Request::Compact(_) | Request::AutoCompact(_) => ("KV/Compact", false),
        Request::Defragment => ("Maintenance/Defragment", false),
        Request::Alarm(_) => ("Maintenance/Alarm", true),
        Request::HashKv(_) => ("Maintenance/HashKV", true),
        Request::Status => ("Maintenance/Status", true),
        Request::MoveLeader(_) => ("Maintenance/MoveLeader", true),
        Request::Snapshot => ("Maintenance/Snapshot", true),
        Request::Connect
        | Request::V2Set { .. }
        | Request::V2Get { .. }
        | Request::V2Leader
        | Request::Publish => ("", false),
    }
}

impl Client<'_, '_> {
    /// One request to whichever of these endpoints takes it, with the client's own retries.
    pub(super) fn attempt(&mut self, endpoints: &[String], request: Request) -> Flow<Outcome> {
        let deadline = self.session.elapsed + self.timeout;
        let (mut urls, mut attempt) = (arguments::urls(endpoints), 0);
        loop {
            let timeout = deadline.saturating_sub(self.session.elapsed);
            // The client pauses each time that it has tried a majority of its endpoints.
            let pauses = attempt > 0 && attempt % (urls.len() / 2 + 1) == 0;
            let delay = if pauses { BACKOFF } else { Duration::ZERO };
            let (endpoints_now, request_now) = (urls.clone(), request.clone());
            let call =
                Call { endpoints: endpoints_now, request: request_now, timeout, delay, v2: false };
            let failure = match self.session.call(call)?.result {
                Ok(reply) => return Ok(Ok(reply)),
                Err(failure) => failure,
            };
            let (code, description) = self.grpc_status(&request, &failure);
            let status = format!("rpc error: code = {code} desc = {description}");
            self.log_failure(endpoints, &request, attempt, &status);
            attempt += 1;
            if attempt == MAX_ATTEMPTS || !self.retries(&request, &failure, urls.len()) {
                return Ok(Err(match failure {
                    Failure::Closed
                    | Failure::Server(
                        ServerError::DeadlineExceeded | ServerError::MessageTooLarge { .. },
                    ) => status,
                    Failure::Server(_) => description,
                    _ => DEADLINE.to_owned(),
                }));
            }
            if self.session.elapsed >= deadline {
                return Ok(Err(DEADLINE.to_owned()));
            }
            urls.rotate_left(1);
        }
    }

    fn retries(&self, request: &Request, failure: &Failure, endpoints: usize) -> bool {
        let (_, is_repeatable) = method(request);
        match failure {
            _ if matches!(request, Request::Snapshot) => false,
            Failure::Server(ServerError::ContextExpired) => true,
            Failure::Server(ServerError::NotForLearner)
                if endpoints > 1 && self.has(Change::ClientPassesLearners) =>
            {
                true
            }
            _ if self.has(Change::ClientDialsLazily) => {
                is_repeatable && self.grpc_status(request, failure).0 == UNAVAILABLE
            }
            _ => {
                matches!(failure, Failure::Server(ServerError::TimedOut))
                    && matches!(request, Request::Get { .. } | Request::Health)
            }
        }
    }

    fn log_failure(
        &mut self,
        endpoints: &[String],
        request: &Request,
        attempt: usize,
        status: &str,
    ) {
        if !self.has(Change::ClientDialsLazily) {
            return;
        }
        if matches!(request, Request::Snapshot) {
            return self.session.log(|log| log.stream_failed(status));
        }
        let given = self.arguments.endpoints();
        let direct = is_direct(request).then(|| endpoints[0].as_str());
        // Until 3.6, a command that visits every endpoint does so with one client.
        let is_shared = direct.is_some()
            && self.command.name != "move-leader"
            && !self.has(Change::ClientTidied);
        let first = given.first().filter(|_| is_shared).unwrap_or(&endpoints[0]);
        let retry =
            Retry { first, direct, method: method(request).0, attempt: attempt as u64, status };
        let is_probe = self.command.name == "endpoint health"
            && !matches!(request, Request::MemberList { .. });
        self.session.log(|log| {
            if is_probe {
                log.client_name = "client";
            }
            log.retry(&retry);
        });
    }

    fn grpc_status(&self, request: &Request, failure: &Failure) -> (&'static str, String) {
        let version = self.session.version;
        let unconnected = |why: &str| {
            let middle = if self.has(Change::GrpcShardsEndpoints) {
                ""
            } else if self.has(Change::ClientResolvesEndpoints) {
                "last connection error: "
            } else if is_direct(request) {
                ""
            } else {
                "all SubConns are in TransientFailure, latest connection error: "
            };
            ("DeadlineExceeded", format!("latest balancer error: {middle}{why}"))
        };
        match failure {
            // gRPC gives a dial 20 s, so a command with a shorter timeout never sees the dial's
            // error.
            Failure::Dial(why) if go::is_timeout(why) && self.timeout < Duration::from_secs(20) => {
                self.grpc_status(request, &Failure::Unready)
            }
            Failure::Unready if self.has(Change::GrpcShardsEndpoints) => {
                let when = "while waiting for connections to become ready";
                ("DeadlineExceeded", format!("{DEADLINE} {when}"))
            }
            Failure::Unready if self.has(Change::GrpcSaysDialingColon) => {
                let what = "received context error while waiting for new LB policy update";
                ("DeadlineExceeded", format!("{what}: {DEADLINE}"))
            }
            Failure::Dial(why) => {
                let colon = version.pick(Change::GrpcSaysDialingColon, "", ":");
                let cause = go::quote(&format!("transport: Error while dialing{colon} {why}"));
                unconnected(&format!("connection error: desc = {cause}"))
            }
            Failure::Handshake(why) => unconnected(why),
            Failure::Silent | Failure::Unready | Failure::V2Disabled => {
                ("DeadlineExceeded", DEADLINE.to_owned())
            }
            Failure::Closed => {
                let (old, new) = ("transport is closing", "error reading from server: EOF");
                (UNAVAILABLE, version.pick(Change::GrpcSaysDialingColon, old, new).to_owned())
            }
            Failure::Server(error @ ServerError::NotForLearner)
                if self.has(Change::ClientTidied) =>
            {
                ("FailedPrecondition", error.message().to_owned())
            }
            Failure::Server(error @ ServerError::MessageTooLarge { bytes, limit }) => {
                (error.status().0, format!("{} ({bytes} vs. {limit})", error.message()))
            }
            Failure::Server(error) => (error.status().0, error.message().to_owned()),
        }
    }
}

/// Whether the client opens a connection to one endpoint for this request alone.
fn is_direct(request: &Request) -> bool {
    ["Maintenance/Status", "Maintenance/HashKV", "Maintenance/Defragment"]
        .contains(&method(request).0)
}
