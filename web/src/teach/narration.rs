//! Where a presentation of an etcd incident rests.
//!
//! An incident's caption announces the commands that follow it. At the caption itself, the stage
//! would still show the outcome of the one before. So the presentation plays on, and rests just
//! before the next caption.

use raftlab::lesson::{Guide, Spotlight};
use raftlab::session::Session;
use raftlab::trace::Cursor;

pub fn is_incident(guide: &Guide, session: &Session) -> bool {
    let is_etcd = raftlab::etcd::version_of(&session.run.trace.settings).is_some();
    is_etcd && !guide.is_lesson() && !guide.is_astray()
}

/// One cursor for each caption. There are none in any other scenario, or until the run has ended.
pub fn rests(guide: &Guide, session: &Session) -> Vec<Cursor> {
    let is_known = is_incident(guide, session) && !guide.is_behind(session);
    let Some(ending) = session.run.ending.as_ref().filter(|_| is_known) else {
        return Vec::new();
    };
    let ends = guide.stops.iter().skip(1).map(|next| next.start).chain([ending.cursor]);
    // What a caption marks is there only at the caption's own instant.
    (guide.stops.iter().zip(ends))
        .map(|(stop, end)| if stop.spotlight == Spotlight::default() { end } else { stop.cursor })
        .collect()
}

/// Like [`Guide::next`], for a presentation.
pub fn next(guide: &mut Guide, session: &mut Session, skips: bool) -> bool {
    let here = session.state().cursor;
    match rests(guide, session).into_iter().find(|rest| *rest > here) {
        Some(rest) if skips => session.seek_cursor(rest),
        Some(rest) => session.stops.push(rest),
        None => return guide.next(session, skips),
    }
    !skips
}

/// Like [`Guide::back`], for a presentation.
pub fn back(guide: &mut Guide, session: &mut Session) {
    let here = session.state().cursor;
    match rests(guide, session).into_iter().rfind(|rest| *rest < here) {
        Some(rest) => session.seek_cursor(rest),
        None => guide.back(session),
    }
}
