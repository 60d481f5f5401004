//! Turns a plan into the steps that an operator follows, for one deployment.
//!
//! A deployment that manages its own membership is a [`Host`]. It gives the primitives, and shares
//! the procedures with the others. A [`Supervisor`] owns membership, and gives whole procedures.

mod bitnami;
mod compose;
mod functions;
mod host;
mod job;
mod k3s;
mod kubeadm;
mod openshift;
mod plain;
mod premises;
mod procedure;
mod settings_file;
pub(crate) mod shell;
mod supervisor;
mod systemd;
mod talos;
mod task;
#[cfg(all(test, target_os = "linux", feature = "cli"))]
mod tests;

use self::host::Host;
pub(crate) use self::job::Job;
use self::supervisor::Supervisor;
pub(crate) use self::task::Task;
use super::answer::{Manual, Step, Unknown};
use super::deployment::Deployment;
use super::plan::Action;

enum Renderer {
    Host(&'static dyn Host),
    Supervisor(&'static dyn Supervisor),
}

fn renderer(deployment: Option<Deployment>) -> Renderer {
    match deployment {
        Some(Deployment::Systemd) => Renderer::Host(&systemd::Systemd),
        Some(Deployment::Compose) => Renderer::Host(&compose::Compose),
        Some(Deployment::Kubeadm) => Renderer::Host(&kubeadm::Kubeadm),
        Some(Deployment::K3s) => Renderer::Supervisor(&k3s::K3S),
        Some(Deployment::Rke2) => Renderer::Supervisor(&k3s::RKE2),
        Some(Deployment::Talos) => Renderer::Supervisor(&talos::Talos),
        Some(Deployment::Openshift) => Renderer::Supervisor(&openshift::Openshift),
        Some(Deployment::Bitnami) => Renderer::Supervisor(&bitnami::Bitnami),
        Some(Deployment::Plain) | None => Renderer::Host(&plain::Plain),
    }
}

/// A plan as the operator gets it.
pub(crate) struct Rendered {
    pub unknowns: Vec<Unknown>,
    pub legend: Option<String>,
    pub steps: Vec<Step>,
    pub manual: Option<Manual>,
    pub commands: String,
}

pub(crate) fn render(job: &Job<'_>) -> Rendered {
    let (mut tasks, manual) = match renderer(job.case.deployment) {
        Renderer::Host(host) => (procedure::tasks(job, host), None),
        Renderer::Supervisor(it) => {
            // A plan that only gives advice in words is Raftlab's own, so it cites no manual.
            let is_advice =
                |action: &Action| matches!(action, Action::Outside(step) if step.effect.is_empty());
            let is_ours = !job.plan.actions.is_empty() && job.plan.actions.iter().all(is_advice);
            (supervisor::tasks(job, it), (!is_ours).then(|| it.manual(job)))
        }
    };
    for guard in premises::guards(job) {
        tasks.iter_mut().for_each(|task| task.guard_if_risky(&guard));
    }
    if let Some(last) = tasks.last().filter(|_| !job.plan.advice.is_empty()) {
        tasks.push(Task::new(last.on.clone(), job.plan.advice.join(" ")));
    }
    let steps: Vec<Step> = tasks.iter().map(|task| task.step(job)).collect();
    let unknowns = job.unknowns_in(&steps);
    let legend = job.legend(&steps);
    Rendered { commands: whole_script(job, &unknowns, &steps), unknowns, legend, steps, manual }
}

/// The plain cluster's steps, which the simulator runs for every deployment.
pub(crate) fn simulated(job: &Job<'_>) -> Vec<Task> {
    procedure::tasks(job, &plain::Plain)
}

/// All steps as one text, which can be pasted or run as a script.
fn whole_script(job: &Job<'_>, unknowns: &[Unknown], steps: &[Step]) -> String {
    let mut head = vec![
        "# Run each step in bash on the machine that it names, as the same user.".to_owned(),
        "# Stop at the first step that fails. A script does that by itself.".to_owned(),
        // No step is meant to see another's variables.
        "# shellcheck disable=SC2030,SC2031".to_owned(),
        "[ -n \"${PS1-}\" ] || set -e".to_owned(),
    ];
    head.extend(job.legend(steps).map(|legend| shell::comment(&legend)));
    if !unknowns.is_empty() {
        head.push("# The report does not give these, so set them first:".to_owned());
        for Unknown { variable, meaning } in unknowns {
            head.push(shell::comment(&format!("{variable} is {meaning}.")));
        }
        let all = unknowns.iter().map(|unknown| format!(" \"${{{}:?}}\"", unknown.variable));
        head.push(format!("(:{})", all.collect::<String>()));
    }
    let steps = steps.iter().map(|step| {
        let mut lines = vec![shell::comment(&format!("On {}: {}", step.on, step.instruction))];
        if !step.commands.is_empty() {
            if step.check.is_empty() && !step.expected.is_empty() {
                lines.push(shell::comment(&format!("Check: {}", step.expected)));
            }
            lines.push(step.commands.clone());
        } else if !step.check.is_empty() {
            lines.push(shell::comment(&format!("Check: {}", step.expected)));
            lines.push(step.check.clone());
        }
        lines.join("\n")
    });
    std::iter::once(head.join("\n")).chain(steps).collect::<Vec<_>>().join("\n\n")
}
