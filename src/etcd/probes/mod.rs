//! The programs with which an operator looks at a host, and which printed fixes name.
//!
//! Each prints only what the simulation knows, and says what it does not.

mod network;

pub(super) use network::{NO_ANSWER, curl_failure, health_check};

use super::Etcd;
use super::hosts::{self, HostId};
use super::printed::Printed;
use super::shell::{Options, Refusal, format_date};
use crate::scenario::Time;
use raftlab_sim::world::World;

/// Each with its options.
pub(super) const PROBES: [(&str, &str); 9] = [
    ("curl", "L,location S,show-error connect-timeout= f,fail k,insecure m,max-time= s,silent"),
    ("fio", "bs= directory= fdatasync= ioengine= name= rw= size= unlink="),
    ("iostat", "d k m t x z"),
    ("iotop", "b,batch n,iter= o,only"),
    ("lsof", "P i= n s= t"),
    ("mount", "bind"),
    ("ss", "a,all l,listening n,numeric p,processes t,tcp u,udp"),
    ("timedatectl", ""),
    ("top", "b n="),
];

/// `None` if the program is none of these.
pub(super) fn options(program: &str, words: &[String]) -> Option<Result<Options, Refusal>> {
    let (_, known) = PROBES.iter().find(|(name, _)| *name == program)?;
    Some(Options::parse(program, known, words))
}

impl Etcd {
    /// What the program prints, and how long it takes.
    pub(super) fn run_probe(
        &self,
        world: &mut World,
        host: HostId,
        options: &Options,
    ) -> Result<(Printed, Time), Refusal> {
        let (mut printed, machine) = (Printed::default(), world.machine(self.hosts[host].node));
        match options.program.as_str() {
            "curl" => return self.curl(world, host, options),
            "lsof" => printed = self.lsof(host, options)?,
            "ss" => printed = self.ss(world, host, options)?,
            "timedatectl" => printed = self.timedatectl(world, host, options)?,
            "top" => printed.print(format!(
                "Load and memory are not modelled. Here etcd takes {} to apply each entry.",
                machine.apply_latency
            )),
            "mount" => {
                let reason =
                    "a host has one disk and no mounts. `disk N latency 1ms` makes it fast";
                return Err(Refusal::Machine(reason.to_owned()));
            }
            _ => printed.print(format!(
                "Throughput and other writers are not modelled. Each sync of this disk takes {}.",
                machine.disk_range()
            )),
        }
        Ok((printed, Time::ZERO))
    }

    fn timedatectl(
        &self,
        world: &mut World,
        host: HostId,
        options: &Options,
    ) -> Result<Printed, Refusal> {
        let (mut printed, node) = (Printed::default(), self.hosts[host].node);
        match options.operands.join(" ").as_str() {
            "set-ntp true" | "set-ntp on" | "set-ntp yes" | "set-ntp 1" => {
                world.set_clock_ahead(node, Time::ZERO);
            }
            "" | "status" => {
                let now = format_date("%a %F %T %Z", hosts::clock(world, node))?;
                let is_right = world.machine(node).clock_ahead == Time::ZERO;
                printed.print(format!("           Universal time: {}", now.trim_end()));
                printed.print(format!(
                    "System clock synchronized: {}",
                    if is_right { "yes" } else { "no" }
                ));
            }
            other => return Err(options.refuse(other)),
        }
        Ok(printed)
    }
}
