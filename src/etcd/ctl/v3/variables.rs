//! The `ETCDCTL_*` variables. They stand for a command's inherited flags, and never for its own.

use super::commands::{Row, Rows};
use super::{Client, Flow, Stop};
use crate::etcd::ctl::arguments::{Arguments, variable_for};
use crate::etcd::version::Change;
use crate::scenario::CommandLine;

/// Gives each flag that was not written the value of its variable. An invalid one is dropped.
pub(super) fn adopt<'a>(
    arguments: &mut Arguments<'a>,
    line: &'a CommandLine,
    rows: &Rows,
    command: &Row,
) {
    for flag in rows.inherited_flags(command) {
        let value = line.variable(&variable_for(flag.name));
        let value =
            value.filter(|value| !value.is_empty() && flag.fault_in(value, rows.version).is_none());
        if let (None, Some(value)) = (arguments.value(flag.name), value) {
            arguments.flags.push((flag.name, value));
        }
    }
}

impl Client<'_, '_> {
    pub(super) fn read_variables(&mut self) -> Flow {
        let inherited = self.rows.inherited_flags(self.command);
        for (name, value) in &self.line.variables {
            let flag = inherited.iter().find(|flag| variable_for(flag.name) == *name);
            // Until 3.6, etcdctl unsets this variable before it checks the others.
            let is_taken = name == "ETCDCTL_API" && !self.has(Change::V2Removed);
            match flag {
                Some(flag) if self.arguments.value(flag.name).is_some() => {
                    self.session.log(|log| log.client_variable_shadowed(name));
                    if self.has(Change::RefusesShadowedVariables) {
                        return Err(Stop::Exit(1));
                    }
                }
                Some(_) if !value.is_empty() => {}
                _ if name.starts_with("ETCDCTL_") && !is_taken => {
                    self.session.log(|log| log.client_variable_unknown(name, value));
                }
                _ => {}
            }
        }
        adopt(&mut self.arguments, self.line, &self.rows, self.command);
        Ok(())
    }
}
