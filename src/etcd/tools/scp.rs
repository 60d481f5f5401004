//! `scp`, which copies files between the simulated hosts. Each host lets every other one log in.

use super::Invocation;
use crate::etcd::files::{Access, Content, FileError, Tree, User, path};
use crate::etcd::hosts::HostId;
use crate::etcd::url::is_ip;

/// What `ssh` exits with when it cannot connect.
const UNREACHABLE: u8 = 255;

/// A file on some host, and who opens it.
struct Place {
    host: HostId,
    user: User,
    path: String,
}

fn tree<'a>(run: &'a Invocation, place: &Place) -> &'a Tree {
    &run.etcd.hosts[place.host].files
}

/// Reads `PATH` or `[USER@]HOST:PATH`.
fn locate(run: &mut Invocation, operand: &str) -> Option<Place> {
    let Some((login, written)) = operand.split_once(':').filter(|it| !it.0.contains('/')) else {
        if operand.is_empty() {
            run.complain(&format!(": {}", FileError::NotFound.in_c()));
            return None;
        }
        return Some(Place { host: run.host, user: run.user, path: run.absolute(operand) });
    };
    let (user, name) = login.rsplit_once('@').unwrap_or((run.user.name(), login));
    let Some(user) = User::named(user).filter(|_| !written.contains(['*', '?', '['])) else {
        run.refuse("`scp` with a wildcard for another host, or as a user but root and etcd,");
        return None;
    };
    let hosts = &run.etcd.hosts;
    let local = ["localhost", "127.0.0.1"].contains(&name).then_some(run.host);
    let error = match hosts.iter().position(|host| host.is_called(name)).or(local) {
        Some(host)
            if host == run.host || run.world.connects(hosts[run.host].node, hosts[host].node) =>
        {
            let written = written.strip_prefix("~/").unwrap_or(written.trim_start_matches('~'));
            return Some(Place { host, user, path: path::absolute(path::HOME, written) });
        }
        None if !is_ip(name) => {
            format!("Could not resolve hostname {name}: Name or service not known")
        }
        _ => format!("connect to host {name} port 22: Connection timed out"),
    };
    run.printed.fail(UNREACHABLE, format!("ssh: {error}"));
    None
}

pub(super) fn run(run: &mut Invocation) -> Option<()> {
    let options = run.options(&["r:", "p:", "q:", "C:", "3:"], 2)?;
    let (written, sources) = options.operands.split_last()?;
    let target = locate(run, written)?;
    let into_directory =
        tree(run, &target).open_directory(&target.path, target.user, Access::Enter);
    for operand in sources {
        let source = locate(run, operand)?;
        run.etcd.flush_databases(source.host);
        let is_directory =
            |files: &Tree| files.get(&source.path).map(|it| it.content.is_directory());
        let is_directory = is_directory(tree(run, &source)) == Some(true);
        let mut root = target.path.clone();
        match into_directory {
            Ok(()) if operand.ends_with("/.") => {}
            Ok(()) => root = path::join(&root, path::name(&source.path)),
            Err(error) if sources.len() > 1 || written.ends_with('/') && !is_directory => {
                run.complain(&format!("{root}: {}", error.in_c()));
                return None;
            }
            Err(_) => {}
        }
        if is_directory && !options.has('r') {
            run.complain(&format!("{}: not a regular file", source.path));
        } else if let Err((path, error)) =
            copy(run, &source, &Place { path: root, ..target }, options.has('p'))
        {
            run.complain(&format!("{path}: {}", error.in_c()));
        }
    }
    run.etcd.drop_deleted_logs(run.world, target.host);
    Some(())
}

/// Copies a file, or a directory with all that it holds. An error comes with its path.
fn copy(
    run: &mut Invocation,
    source: &Place,
    target: &Place,
    keeps_modes: bool,
) -> Result<(), (String, FileError)> {
    tree(run, source).stat(&source.path, source.user).map_err(|it| (source.path.clone(), it))?;
    let paths: Vec<String> = tree(run, source).walk(&source.path).map(|it| it.0.clone()).collect();
    for from in paths {
        let inner = from[source.path.len()..].trim_start_matches('/');
        let to = path::absolute(&target.path, inner);
        let opened = tree(run, source).open(&from, source.user, Access::Read).cloned();
        let mut file = opened.map_err(|error| (from, error))?;
        match tree(run, target).get(&to).map(|old| old.content.is_directory()) {
            Some(true) if file.content.is_directory() => continue,
            Some(false) if file.content.is_directory() => {
                return Err((to, FileError::NotADirectory));
            }
            _ => {}
        }
        if let Content::Wal(wal) = &mut file.content {
            run.etcd.fill_copy(run.world, source.host, file.inode, wal);
        }
        run.world.memory().take(file.content.bytes_in_memory());
        let mode = if keeps_modes { file.mode } else { file.mode & !0o022 };
        let files = &mut run.etcd.hosts[target.host].files;
        files.write(&to, file.content, target.user, mode).map_err(|error| (to.clone(), error))?;
    }
    Ok(())
}
