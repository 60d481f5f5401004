//! The tools that make, remove and change files where they are.

use super::Invocation;
use super::options::Options;
use crate::etcd::database::DatabaseDamage;
use crate::etcd::files::{Access, Content, File, FileError, User, path};

pub(super) fn mkdir(run: &mut Invocation) -> Option<()> {
    let options = run.options(&["p:parents", "m:mode="], 1)?;
    let mode = options.value('m').map_or(Some(0o755), |text| octal_mode(run, text))?;
    for operand in &options.operands {
        let (path, user) = (run.absolute(operand), run.user);
        let made = match run.stat(operand).map(|file| file.content.is_directory()) {
            Ok(true) if options.has('p') => Ok(()),
            Ok(_) => Err(FileError::Exists),
            Err(error) if operand.is_empty() => Err(error),
            Err(_) => {
                let files = run.files_mut();
                let parent = path::parent(&path).filter(|_| options.has('p'));
                (parent.map_or(Ok(()), |parent| files.make_directories(parent, user, 0o755)))
                    .and_then(|()| files.write(&path, Content::Directory, user, mode).map(drop))
            }
        };
        made.unwrap_or_else(|error| run.cannot("create directory", operand, error));
    }
    Some(())
}

pub(super) fn rm(run: &mut Invocation) -> Option<()> {
    let options = run.options(&["rR:recursive", "f:force"], 0)?;
    if options.operands.is_empty() && !options.has('f') {
        run.complain("missing operand");
    }
    for operand in &options.operands {
        let (path, user) = (run.absolute(operand), run.user);
        match run.stat(operand).map(|file| file.content.is_directory()) {
            Err(FileError::NotFound) if options.has('f') => {}
            Err(error) => run.cannot("remove", operand, error),
            Ok(true) if !options.has('r') => run.cannot("remove", operand, FileError::IsADirectory),
            Ok(_) if matches!(path::name(operand), "." | "..") => run.complain(&format!(
                "refusing to remove '.' or '..' directory: skipping '{operand}'"
            )),
            Ok(_) if path == "/" => run.complain("it is dangerous to operate recursively on '/'"),
            Ok(_) => {
                // The innermost files go first, so that each directory's permissions are checked.
                let paths = run.files().walk(&path).map(|(path, _)| path.clone());
                let mut paths = paths.collect::<Vec<_>>().into_iter().rev();
                let removed =
                    paths.try_for_each(|path| run.files_mut().remove(&path, user).map(drop));
                removed.unwrap_or_else(|error| run.cannot("remove", operand, error));
            }
        }
    }
    Some(())
}

pub(super) fn rmdir(run: &mut Invocation) -> Option<()> {
    for operand in run.options(&[], 1)?.operands {
        let (path, user) = (run.absolute(operand), run.user);
        let removed = match run.stat(operand).map(|file| file.content.is_directory()) {
            Ok(true) if run.files().children(&path).next().is_some() => Err(FileError::NotEmpty),
            Ok(true) => run.files_mut().remove(&path, user).map(drop),
            Ok(false) => Err(FileError::NotADirectory),
            Err(error) => Err(error),
        };
        if let Err(error) = removed {
            run.complain(&format!("failed to remove '{operand}': {}", error.in_c()));
        }
    }
    Some(())
}

pub(super) fn touch(run: &mut Invocation) -> Option<()> {
    for operand in run.options(&[], 1)?.operands {
        let (path, user) = (run.absolute(operand), run.user);
        if run.stat(operand).is_err()
            && let Err(error) =
                run.files_mut().write(&path, Content::Text(String::new()), user, 0o644)
        {
            run.cannot("touch", operand, error);
        }
    }
    Some(())
}

pub(super) fn truncate(run: &mut Invocation) -> Option<()> {
    let options = run.options(&["s:size="], 1)?;
    let Some(size) = options.value('s').and_then(|text| text.parse::<u64>().ok()) else {
        run.refuse("`truncate` without `-s` and a number of bytes");
        return None;
    };
    for operand in options.operands {
        let (path, user) = (run.absolute(operand), run.user);
        let content = match run.files().open(&path, user, Access::Write).map(|file| &file.content) {
            _ if size == 0 => Content::Text(String::new()),
            Ok(Content::Text(text)) if size <= text.len() as u64 => {
                Content::Text(text[..text.floor_char_boundary(size as usize)].to_owned())
            }
            Ok(Content::Database(database)) if size == DatabaseDamage::META_BYTES => {
                Content::Database(Box::new(database.damaged(DatabaseDamage::Short)))
            }
            Ok(Content::Wal(_) | Content::Database(_) | Content::Text(_)) => {
                run.refuse(
                    "`truncate` of this file to this size, which `damage` may stand in for,",
                );
                continue;
            }
            _ => Content::Filler(size),
        };
        if let Err(error) = run.files_mut().write(&path, content, user, 0o644) {
            run.complain(&format!("cannot open '{operand}' for writing: {}", error.in_c()));
        }
    }
    Some(())
}

pub(super) fn chown(run: &mut Invocation) -> Option<()> {
    let options = run.options(&["R:recursive"], 2)?;
    let written = options.operands[0];
    let (name, group) = written.split_once([':', '.']).unwrap_or((written, ""));
    let Some(owner) = User::named(name) else {
        run.complain(&format!("invalid user: '{written}'"));
        return None;
    };
    if !group.is_empty() && group != name {
        run.refuse("A group other than the owner's own");
        return None;
    }
    let user = run.user;
    change(run, &options, "changing ownership of", |file| {
        (user == User::Root || (file.owner, owner) == (user, user)).then(|| file.owner = owner)
    })
}

pub(super) fn chmod(run: &mut Invocation) -> Option<()> {
    let options = run.options(&["R:recursive"], 2)?;
    let (mode, user) = (octal_mode(run, options.operands[0])?, run.user);
    change(run, &options, "changing permissions of", |file| {
        (user == User::Root || file.owner == user).then(|| file.mode = mode)
    })
}

/// `edit` gives `None` for a file that the user may not change.
fn change(
    run: &mut Invocation,
    options: &Options,
    doing: &str,
    edit: impl Fn(&mut File) -> Option<()>,
) -> Option<()> {
    for operand in &options.operands[1..] {
        if let Err(error) = run.stat(operand) {
            run.cannot("access", operand, error);
            continue;
        }
        let top = run.absolute(operand);
        let paths = run.files().walk(&top).filter(|(path, _)| options.has('R') || **path == top);
        for path in paths.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            if run.files_mut().get_mut(&path).and_then(&edit).is_none() {
                let inner = &path[top.len()..];
                run.complain(&format!("{doing} '{operand}{inner}': Operation not permitted"));
            }
        }
    }
    Some(())
}

fn octal_mode(run: &mut Invocation, text: &str) -> Option<u16> {
    let mode = u16::from_str_radix(text, 8).ok().filter(|mode| *mode <= 0o777);
    if mode.is_none() {
        run.refuse(&format!("The mode `{text}`, which is not three octal digits,"));
    }
    mode
}
