//! `curl URL/health`: the checks that a member makes for that page, and what `curl` shows of them.

use super::{Flow, Session, Stop};
use crate::etcd::error::ServerError;
use crate::etcd::printed::Stream;
use crate::etcd::rpc::{Call, Failure, Reply, Request};
use crate::etcd::url::Url;
use crate::etcd::version::Change;
use crate::etcd::{duration, probes};
use crate::scenario::CommandLine;
use std::time::Duration;

pub(super) fn run(session: &mut Session, line: &CommandLine) -> Flow {
    let options = probes::options(&line.program, &line.arguments).and_then(Result::ok);
    let options = options.expect("they were read before the client began");
    let (url, limit) = probes::health_check(&options).expect("only this page needs a client");
    let (code, error) = match ailment(session, &url, duration(limit))? {
        Ok(Some(_)) if options.has("f") => (22, "The requested URL returned error: 503"),
        Ok(ailment) => {
            let page = page(ailment.as_deref(), session.version.has(Change::Etcdutl));
            session.printed.write(Stream::Out, &page);
            return Ok(());
        }
        Err(Failure::Silent | Failure::Unready) => (28, probes::NO_ANSWER),
        Err(_) => (52, "Empty reply from server"),
    };
    session.printed = probes::curl_failure(&options, code, error);
    Err(Stop::Exit(code))
}

/// Only the page of an error ends in a line break. It has a reason from 3.5.
fn page(ailment: Option<&str>, has_reason: bool) -> String {
    let reason = has_reason.then(|| format!(r#","reason":"{}""#, ailment.unwrap_or_default()));
    let end = if ailment.is_some() { "\n" } else { "" };
    format!(r#"{{"health":"{}"{}}}{end}"#, ailment.is_none(), reason.unwrap_or_default())
}

/// Why the member calls itself unhealthy, if it does. It looks for an alarm, then for a leader, and
/// then it makes a read that needs a quorum.
fn ailment(
    session: &mut Session,
    url: &Url,
    limit: Duration,
) -> Flow<Result<Option<String>, Failure>> {
    // Until 3.5, the read goes through the v2 store.
    let reads_v2 = !session.version.has(Change::Etcdutl);
    let mut ask = |request, v2| {
        let (endpoints, timeout) = (vec![url.clone()], limit.saturating_sub(session.elapsed));
        let call = Call { endpoints, request, timeout, delay: Duration::ZERO, v2 };
        session.call(call).map(|answer| answer.result)
    };
    let status = match ask(Request::Status, false)? {
        Ok(Reply { status, .. }) => status,
        Err(failure) => return Ok(Err(failure)),
    };
    if let Some(alarm) = status.alarms.first() {
        return Ok(Ok(Some(format!("ALARM {}", alarm.kind))));
    } else if status.leader.is_none() {
        return Ok(Ok(Some("RAFT NO LEADER".to_owned())));
    }
    Ok(match ask(Request::Health, reads_v2)? {
        // A learner turns such a read down only when it comes by gRPC.
        Ok(_) | Err(Failure::Server(ServerError::NotForLearner)) => Ok(None),
        Err(Failure::Server(error)) => Ok(Some(format!("RANGE ERROR:{}", error.message()))),
        Err(failure) => Err(failure),
    })
}
