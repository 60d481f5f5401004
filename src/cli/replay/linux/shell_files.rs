//! Answers a shell's requests about files from a host's real directory.

use super::files::Files;
use super::network::ETCD_USER;
use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::unistd::{self, AccessFlags};
use raftlab::etcd::shell::{Answer, Metadata, Request};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const TEXT_BYTES: u64 = 16 << 20;

pub fn answer(files: &Files, request: Request) -> Answer {
    let answer = match request {
        Request::Read { path, user } => as_user(user, || read(&files.real(&path))),
        Request::Write { path, user, text, appends } => as_user(user, || {
            let mut options = File::options();
            options.create(true).write(true).append(appends).truncate(!appends);
            options.open(files.real(&path))?.write_all(text.as_bytes()).map(|()| Answer::Done)
        }),
        Request::List { path, user } => as_user(user, || list(&files.real(&path))),
        Request::Stat { path, user } => as_user(user, || stat(&files.real(&path))),
        Request::Run(_) | Request::Sleep(_) | Request::Clock => unreachable!("it names no file"),
    };
    answer.unwrap_or_else(|error| {
        Answer::Failed(error.to_string().split(" (os error").next().unwrap_or_default().to_owned())
    })
}

/// Runs `work` with the user's file permissions. Other threads and other rights are not affected.
fn as_user<T>(user: Option<String>, work: impl FnOnce() -> T) -> T {
    if user.as_deref() != Some("etcd") {
        return work();
    }
    let (group, user) = (unistd::setfsgid(ETCD_USER.into()), unistd::setfsuid(ETCD_USER.into()));
    let result = work();
    unistd::setfsuid(user);
    unistd::setfsgid(group);
    result
}

fn read(path: &Path) -> io::Result<Answer> {
    let mut bytes = Vec::new();
    File::open(path)?.take(TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    let text = String::from_utf8(bytes).ok().filter(|text| text.len() as u64 <= TEXT_BYTES);
    let refusal = || format!("the shell reads only text, and at most {} MB", TEXT_BYTES >> 20);
    Ok(text.map_or_else(|| Answer::Refused(refusal()), Answer::Text))
}

fn list(path: &Path) -> io::Result<Answer> {
    let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(Answer::Names(names))
}

fn stat(path: &Path) -> io::Result<Answer> {
    let metadata = fs::metadata(path)?;
    let may = |access| unistd::faccessat(AT_FDCWD, path, access, AtFlags::AT_EACCESS).is_ok();
    let (is_directory, mode) = (metadata.is_dir(), metadata.permissions().mode());
    Ok(Answer::Metadata(Metadata {
        is_directory,
        bytes: metadata.len(),
        may_read: may(AccessFlags::R_OK),
        may_write: may(AccessFlags::W_OK),
        // Go by a file's mode, because the mount is `noexec` and the real check would always fail.
        may_execute: if is_directory { may(AccessFlags::X_OK) } else { mode & 0o111 != 0 },
    }))
}
