//! Sets up the replay's own mount namespace. The machine's mounts are not touched.

use crate::cli::replay::linux::stop::Done;
use nix::libc;
use nix::mount::{MsFlags, mount};
use std::fs;
use std::path::Path;

/// The ID of the user and group `etcd`. Debian's policy reserves it, so no real account has it.
pub const ETCD_USER: u32 = 65_432;
/// Room for a few members, each of which reserves two log files of 64 MB.
const DISK_BYTES: u64 = 512 << 20;
const NONE: Option<&str> = None;

/// Lays `files` over those of the same names in /etc, and makes all but `directory` read-only.
pub(super) fn confine(directory: &Path, files: &[(&str, String)]) -> Done {
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)?;
    let accounts = [
        ("passwd", format!("root:x:0:0::/:\netcd:x:{ETCD_USER}:{ETCD_USER}::/:\n")),
        ("group", format!("root:x:0:\netcd:x:{ETCD_USER}:\n")),
    ];
    for (name, text) in files.iter().chain(&accounts) {
        let (ours, theirs) = (directory.join(name), Path::new("/etc").join(name));
        fs::write(&ours, text)?;
        if theirs.exists() {
            mount(Some(&ours), &theirs, NONE, MsFlags::MS_BIND, NONE)?;
        }
    }
    // Hide nscd's socket. The C library asks that daemon first, and it would look names up in the
    // machine's network.
    if Path::new("/var/run/nscd").is_dir() {
        mount(Some("tmpfs"), "/var/run/nscd", Some("tmpfs"), MsFlags::empty(), NONE)?;
    }
    mount(Some(directory), directory, NONE, MsFlags::MS_BIND, NONE)?;
    // Linux before 5.12 lacks the call. The guard's own checks do not depend on it.
    if change_mounts(Path::new("/"), libc::MOUNT_ATTR_RDONLY, 0).is_ok() {
        let inert = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV | libc::MOUNT_ATTR_NOEXEC;
        change_mounts(directory, inert, libc::MOUNT_ATTR_RDONLY)?;
    }
    Ok(())
}

/// Gives a host a disk that is small enough to fill. This thread must be in its own namespaces.
pub fn mount_disk(_: &super::Namespaces, root: &Path) -> Done {
    let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    Ok(mount(Some("disk"), root, Some("tmpfs"), flags, Some(&*format!("size={DISK_BYTES}")))?)
}

/// Sets and clears attributes of every mount at or under `path`.
fn change_mounts(path: &Path, attr_set: u64, attr_clr: u64) -> nix::Result<()> {
    let attributes = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let (call, size) = (libc::SYS_mount_setattr, size_of_val(&attributes));
    // SAFETY: the call only reads the path and the attributes, and both outlive it.
    let result = nix::NixPath::with_nix_path(path, |path| unsafe {
        libc::syscall(call, libc::AT_FDCWD, path.as_ptr(), libc::AT_RECURSIVE, &attributes, size)
    })?;
    nix::errno::Errno::result(result).map(drop)
}
