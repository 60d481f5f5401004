//! A child process, which never outlives the replay.

use super::stop::{Done, fail};
use super::waiting;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use raftlab::etcd::printed::{Printed, Stream};
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::Duration;

const LONGEST_COMMAND: Duration = Duration::from_secs(120);
/// The most that is read from each output stream of a process.
const OUTPUT_BYTES: u64 = 64 << 20;

pub struct Process {
    child: Child,
    out: File,
    err: File,
}

impl Process {
    /// Starts a server, with its standard output and error in one log.
    pub fn server(command: Command) -> Done<Process> {
        let log = nameless_file()?;
        Process::spawn(command, "", log.try_clone()?, log)
    }

    pub fn client(command: Command, input: &str) -> Done<Process> {
        Process::spawn(command, input, nameless_file()?, nameless_file()?)
    }

    fn spawn(mut command: Command, input: &str, out: File, err: File) -> Done<Process> {
        let mut stdin = nameless_file()?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        // Give the child its own process group, so that Ctrl-C reaches only us and we can clean up.
        command.stdin(stdin).stdout(out.try_clone()?).stderr(err.try_clone()?).process_group(0);
        // SAFETY: one system call, with no allocation or lock, is safe between fork and exec.
        unsafe {
            // The kernel then ends the child even if this program is killed.
            command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?));
        }
        let named = |error: std::io::Error, command: &Command| {
            let program = command.get_program().display();
            std::io::Error::new(error.kind(), format!("cannot run {program}: {error}"))
        };
        let child = command.spawn().map_err(|error| named(error, &command))?;
        Ok(Process { child, out, err })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The exit code as a shell would show it, with 128 added to a signal's number. `None` while
    /// the process runs.
    pub fn code(&mut self) -> Option<u8> {
        let status = self.child.try_wait().ok()??;
        status.code().or(status.signal().map(|signal| 128 + signal)).map(|code| code as u8)
    }

    pub fn signal(&mut self, signal: Signal) -> Done {
        // Once the process has been reaped, its ID may belong to another process.
        if self.code().is_none() {
            kill(Pid::from_raw(self.child.id() as i32), signal)?;
        }
        Ok(())
    }

    pub fn output_from(&self, offset: u64) -> Done<Vec<u8>> {
        read_from(&self.out, offset)
    }

    pub fn finish(mut self) -> Done<Printed> {
        if !waiting::poll(LONGEST_COMMAND, || Ok(self.code().is_some()))? {
            return fail(format!("the command still runs after {}s", LONGEST_COMMAND.as_secs()));
        }
        let mut printed = Printed { code: self.code().unwrap_or_default(), ..Printed::default() };
        for (stream, file) in [(Stream::Out, &self.out), (Stream::Err, &self.err)] {
            printed.write(stream, &String::from_utf8_lossy(&read_from(file, 0)?));
        }
        Ok(printed)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A file in memory. It needs no cleaning up, and can be written even if a host's disk is full.
fn nameless_file() -> Done<File> {
    use nix::sys::memfd::{MFdFlags, memfd_create};
    Ok(memfd_create("output", MFdFlags::MFD_CLOEXEC)?.into())
}

fn read_from(file: &File, offset: u64) -> Done<Vec<u8>> {
    let length = file.metadata()?.len().min(OUTPUT_BYTES).saturating_sub(offset);
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

/// One of this machine's own programs, such as `ip` or `ls`, with none of the user's variables.
pub fn system(program: &str) -> Command {
    let usual = "/usr/sbin:/usr/bin:/sbin:/bin";
    let path = std::env::var("PATH").unwrap_or_default();
    // Skip relative entries of `PATH`, which would find programs in the host's directory.
    let folders = usual.split(':').chain(path.split(':')).filter(|it| it.starts_with('/'));
    let mut command = Command::new(program);
    command.env_clear().env("PATH", folders.collect::<Vec<_>>().join(":")).env("TZ", "UTC");
    command
}
