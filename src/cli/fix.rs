//! A cause's fix as numbered steps, in text and in JSON.

use super::output::section;
use raftlab::report::{Cause, Deployment, Fix, Step};
use serde_json::json;

pub fn as_json(fix: &Fix) -> serde_json::Value {
    let step = |step: &Step| {
        json!({
            "on": step.on,
            "instruction": step.instruction,
            "commands": step.commands,
            "check": step.check,
            "expected": step.expected,
            "risky": step.is_risky,
        })
    };
    json!({
        "condition": fix.condition,
        "summary": fix.summary,
        "verdict": fix.verdict(),
        "manual": fix.manual,
        "legend": fix.legend,
        "unknowns": fix.unknowns,
        "steps": fix.steps.iter().map(step).collect::<Vec<_>>(),
        "commands": fix.commands,
        "worked": fix.failure.is_none(),
    })
}

/// The fix, and then each alternative: as a plan of its own if `is_whole`, or else in one sentence.
pub fn as_text(cause: &Cause, is_whole: bool) -> String {
    let (whole, named) =
        cause.alternatives.split_at(if is_whole { cause.alternatives.len() } else { 0 });
    let plans = std::iter::once(&cause.fix).chain(whole).enumerate();
    let plan = |(index, fix): (usize, &Fix)| {
        let name = if index == 0 { "The fix".to_owned() } else { format!("Alternative {index}") };
        let mut text = format!("-- {name}. {}\n\n{}.\n\n", fix.heading(), fix.verdict());
        if index == 0 && fix.deployment.is_none() {
            let words = Deployment::ALL.map(|(_, word, _)| word).join(", ");
            text += &format!(
                "Before you run them, say how etcd is run with --deployment, which takes one of: \
                 {words}.\n\n"
            );
        }
        text + &plan_as_text(cause, fix)
    };
    let title = "Other plans, whose steps --alternatives prints:";
    plans.map(plan).collect::<String>() + &section(title, named.iter().map(Fix::heading))
}

fn plan_as_text(cause: &Cause, fix: &Fix) -> String {
    let mut text: String = fix.legend.iter().map(|legend| format!("{legend}\n\n")).collect();
    text += &section(
        "First set these variables, in the shell of each step that uses them:",
        fix.unknowns.iter().map(|it| format!("{} is {}.", it.variable, it.meaning)),
    );
    let caution = cause.caution(fix);
    for (index, step) in fix.steps.iter().enumerate() {
        if let Some((_, warning)) = caution.filter(|(first, _)| *first == index) {
            text += &format!("WARNING: {warning}\n\n");
        }
        let mark =
            if caution.is_some() && step.is_risky { " (confirm the cause first)" } else { "" };
        let (number, count) = (index + 1, fix.steps.len());
        text += &format!("Step {number} of {count}, on {}{mark}: ", step.on);
        text += &format!("{}\n\n", step.instruction);
        // Commands are not indented, because that would break a here-document when it is copied.
        if !step.commands.is_empty() {
            text += &format!("{}\n\n", step.commands);
        }
        if !step.expected.is_empty() {
            text += &format!("Check: {}\n\n", step.expected);
        }
        if !step.check.is_empty() {
            text += &format!("{}\n\n", step.check);
        }
    }
    text
}
