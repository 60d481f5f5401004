//! A host's files, which lie in a directory that stands for its `/`.

use super::stop::Done;
use raftlab::etcd::files::{USUAL_DIRECTORIES, path};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// A host's view of its files. No allowed command can make a link, so a path without `..` stays
/// under the root.
#[derive(Clone)]
pub struct Files {
    root: String,
    /// The working directory, as the scenario sees it.
    pub directory: String,
    /// The path of a copy outside the root, and the name of the file inside that it stands for.
    copy: Option<(String, String)>,
}

impl Files {
    pub fn at(root: &Path) -> Files {
        Files { root: root.display().to_string(), directory: path::HOME.to_owned(), copy: None }
    }

    pub fn with_copy(self, copy: &Path, written: String) -> Files {
        Files { copy: Some((copy.display().to_string(), written)), ..self }
    }

    pub fn make_usual_directories(&self) -> Done {
        for (directory, mode) in USUAL_DIRECTORIES {
            fs::create_dir_all(self.real(directory))?;
            fs::set_permissions(self.real(directory), fs::Permissions::from_mode(mode.into()))?;
        }
        Ok(())
    }

    /// Where a path of the scenario really is.
    pub fn real(&self, written: &str) -> PathBuf {
        format!("{}{}", self.root, path::absolute(&self.directory, written)).into()
    }

    /// The path to pass to a program that runs in the working directory. The scenario's spelling is
    /// kept where that is safe, because the program repeats it in its messages.
    pub fn argument(&self, written: &str) -> String {
        if written.split('/').any(|part| part == "..") {
            self.real(written).display().to_string()
        } else if written.starts_with('/') {
            format!("{}{written}", self.root)
        } else {
            written.to_owned()
        }
    }

    /// A program's output, with paths as the scenario knows them.
    pub fn as_written(&self, text: &str) -> String {
        let text = text.replace(&format!("{}/", self.root), "/").replace(&self.root, "/");
        self.copy.iter().fold(text, |text, (copy, written)| text.replace(copy, written))
    }

    /// Deletes each `member` directory, and the data directory around it if that is then empty.
    pub fn wipe(&self) -> Done {
        let entries = walkdir::WalkDir::new(&self.root).contents_first(true).into_iter().flatten();
        let members = entries.filter(|it| it.file_type().is_dir() && it.file_name() == "member");
        for member in members.map(walkdir::DirEntry::into_path).collect::<Vec<_>>() {
            fs::remove_dir_all(&member)?;
            let kept = [self.real(path::HOME), self.real("/")];
            if let Some(parent) = member.parent().filter(|it| kept.iter().all(|kept| kept != it)) {
                // This fails, as it should, if the directory holds other files.
                let _ = fs::remove_dir(parent);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_path_leaves_the_root() {
        let files = Files::at(Path::new("/tmp/run/a"));
        for written in ["/etc/x", "../../../../etc/x", "/../../etc/x", "a/../../../../../etc/x"] {
            assert_eq!(files.argument(written), "/tmp/run/a/etc/x");
        }
        assert_eq!(files.argument("./a.etcd"), "./a.etcd");
        assert_eq!(files.as_written("open /tmp/run/a/etc/x on /tmp/run/a"), "open /etc/x on /");
    }
}
