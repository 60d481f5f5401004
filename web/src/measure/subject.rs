//! What the results are results of: which code ran, on which seeds, and the doubts about it.

use super::state::{MeasureState, sentence};
use crate::ui::{drawn, paragraph, prose};
use leptos::prelude::*;
use raftlab::measure::Experiment;
use raftlab::trace::{counted, grouped, listed};

#[derive(PartialEq)]
struct Subject {
    sentence: String,
    warnings: Vec<String>,
}

fn of(experiment: &Experiment) -> Subject {
    let (mut hosts, mut warnings) = (Vec::<String>::new(), Vec::<String>::new());
    let add = |list: &mut Vec<String>, item| list.extend((!list.contains(&item)).then_some(item));
    for settings in experiment.settings() {
        let (library, etcd) =
            (raftlab::run::raft_name(&settings), raftlab::etcd::version_of(&settings));
        add(
            &mut hosts,
            match etcd {
                Some(version) => format!("a model of etcd {version} around {library}"),
                None if raftlab::run::uses_raft_rs(&settings) => library.to_owned(),
                None => format!("{library}, which is not raft-rs"),
            },
        );
        if let Some(caveat) = etcd.and_then(raftlab::etcd::Version::caveat) {
            add(&mut warnings, format!("This version of etcd is modelled {caveat}."));
        }
        if let Some(mistake) = settings.mistakes() {
            add(&mut warnings, format!("These runs include the deliberate mistake {mistake}."));
        }
    }
    warnings.extend(experiment.warnings().iter().take(10).map(|warning| sentence(warning)));
    let seeds = match experiment.seeds() {
        1 => "seed 1".to_owned(),
        seeds => format!("seeds 1 to {}", grouped(seeds)),
    };
    let varied = experiment.vary().iter().map(|vary| {
        format!("{} of {}", counted(vary.values.len(), "value", "values"), listed(&vary.names))
    });
    let varied = Some(listed(varied)).filter(|_| !experiment.vary().is_empty());
    let varied = varied.map(|varied| format!(", for {varied}")).unwrap_or_default();
    let sentence = format!("Simulated with {}, on {seeds}{varied}.", listed(&hosts));
    Subject { sentence, warnings }
}

fn draw(subject: &Option<Subject>) -> AnyView {
    let Some(Subject { sentence, warnings }) = subject else { return ().into_any() };
    view! {
        {paragraph("soft subject", format!("{sentence} The model leaves out CPU time, and more that is listed below. Click a point or an underlined figure to watch its run."))}
        {warnings.iter().map(|text| view! { <div class="banner warn">{prose("", text)}</div> }).collect_view()}
    }
    .into_any()
}

pub fn subject(state: MeasureState) -> AnyView {
    drawn(move || state.measured.read().as_ref().map(|it| of(&it.experiment)), draw)
}
