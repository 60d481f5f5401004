//! `set config-files on`: each host's configuration file, and the unit that starts etcd with it.

use super::Run;
use crate::cli::replay::linux::host::HostId;
use crate::cli::replay::linux::stop::Done;
use raftlab::etcd::unit;
use raftlab::scenario::CommandLine;
use std::fs;

impl Run<'_> {
    pub(super) fn has_config_files(&self) -> bool {
        self.header.settings().is_on("config-files")
    }

    /// Writes the host's configuration file. The guard checks it at each start, just like one that
    /// a scenario has written.
    pub(super) fn write_config_file(&self, host: HostId, command: &[String]) -> Done {
        let path = self.hosts[host].files.real(unit::CONFIG_FILE);
        path.parent().map(fs::create_dir_all).transpose()?;
        // The replay queries members through the gRPC gateway. In 3.4, a configuration file turns
        // that off unless it has this key.
        Ok(fs::write(path, unit::config_file(command) + "enable-grpc-gateway: true\n")?)
    }

    pub(super) fn start_unit(&mut self, host: HostId) -> Done {
        if self.hosts[host].running().next().is_none() {
            self.run_line(host, &CommandLine::new(&unit::command()), "")?;
        }
        Ok(())
    }
}
