//! A plan, and the values that its commands need. Each is quoted for the shell, or else asked for.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::{Task, shell};
use crate::report::answer::{Step, Unknown};
use crate::report::case::Case;
use crate::report::facts::{Form, Key, Profile};
use crate::report::pattern::Pattern;
use crate::report::plan::Plan;
use crate::report::script::{Launch, Machine, Script, World};
use crate::report::text::has_word;
use crate::report::words::listed;

static ASKED: Pattern = Pattern::new(r"\$\{\w+:\?\}");

pub(crate) struct Job<'a> {
    pub case: &'a Case<'a>,
    pub plan: &'a Plan,
    /// The release line that the commands are for.
    pub minor: (u8, u8),
    pub(super) script: &'a Script<'a>,
    pub(super) world: World,
    /// What each variable that was asked for means.
    asked: RefCell<BTreeMap<String, String>>,
}

/// The data directory from the report, unless it has a placeholder and so is not the real path.
fn reported_data_dir(member: &Machine) -> Option<&str> {
    const EXPANDED: [char; 8] = ['$', '`', '~', '%', '{', '<', '*', '…'];
    member.data_dir.as_deref().filter(|dir| !dir.contains(EXPANDED))
}

impl<'a> Job<'a> {
    pub(crate) fn new(script: &'a Script<'a>, plan: &'a Plan, world: World) -> Self {
        let (case, minor) = (script.case, script.minor_of_fix());
        let job = Self { case, plan, minor, script, world, asked: RefCell::default() };
        for machine in &script.cast {
            job.ask(&machine.variable("ADDRESS"), format!("the host name or IP of {machine}"));
            job.ask(&machine.variable("NAME"), format!("the name of {machine} in etcd"));
        }
        job
    }

    /// A shell word for something that the report does not give. `meaning` follows "X is".
    pub(crate) fn ask(&self, variable: &str, meaning: impl Into<String>) -> String {
        self.asked.borrow_mut().insert(variable.to_owned(), meaning.into());
        format!("\"${{{variable}:?}}\"")
    }

    /// A step on a member's machine.
    pub(crate) fn task(&self, on: &Machine, instruction: impl Into<String>) -> Task {
        let mut task = Task::new(on.to_string(), instruction);
        task.host = Some(on.clone());
        task
    }

    /// One shell word for `text`, which may hold `Machine::peer` and its like.
    pub(crate) fn word(&self, text: &str) -> String {
        let filled = self.in_commands(text);
        if ASKED.is_in(text) || !ASKED.is_in(&filled) {
            return shell::quoted(&filled);
        }
        if shell::is_bare(&ASKED.replace(&filled, |_| String::new())) {
            return format!("\"{filled}\"");
        }
        let escaped = filled.replace('\'', r"'\''");
        format!("'{}'", ASKED.replace(&escaped, |variable| format!("'\"{variable}\"'")))
    }

    /// The member's peer URL, as a shell word. So are the values of the next four.
    pub(crate) fn peer(&self, member: &Machine) -> String {
        self.word(&member.peer())
    }

    pub(crate) fn client(&self, member: &Machine) -> String {
        self.word(&member.client())
    }

    /// Its host name or IP address.
    pub(crate) fn address(&self, member: &Machine) -> String {
        match &member.peer {
            Some(url) => shell::quoted(url.host.trim_matches(['[', ']'])),
            None => format!("\"${{{}:?}}\"", member.variable("ADDRESS")),
        }
    }

    /// Its name in etcd.
    pub(crate) fn name(&self, member: &Machine) -> String {
        self.word(&member.etcd_name())
    }

    /// Its data directory, as etcd sees it.
    pub(crate) fn data_dir(&self, member: &Machine) -> String {
        match (self.world, reported_data_dir(member)) {
            (World::Simulated, _) => {
                let launch = self.launch(member);
                let default = format!("{}.etcd", self.simulated_setting(member, Key::Name));
                shell::quoted(launch.settings.get(&Key::DataDir).unwrap_or(&default))
            }
            (World::Real, Some(dir)) => shell::quoted(dir),
            (World::Real, None) => {
                self.ask(&member.variable("DATA_DIR"), format!("the data directory of {member}"))
            }
        }
    }

    /// Whether that path is certainly right, whatever the operator types or wherever the step is
    /// run.
    pub(crate) fn is_data_dir_certain(&self, member: &Machine) -> bool {
        self.world == World::Simulated
            || reported_data_dir(member).is_some_and(|dir| dir.starts_with('/'))
    }

    fn simulated_setting<'j>(&'j self, member: &'j Machine, key: Key) -> &'j str {
        let launch = self.script.launches.get(&member.name);
        launch.and_then(|launch| launch.settings.get(&key)).unwrap_or(&member.name)
    }

    /// How the reproduction last started the member, or would have.
    pub(super) fn launch(&self, member: &Machine) -> Launch {
        let last = self.script.launches.get(&member.name).cloned();
        last.unwrap_or_else(|| self.script.launch(member, &self.plan.voters))
    }

    /// The member's settings as the report gives them, the latest last. A shared reply has none.
    pub(crate) fn profiles(&self, member: &Machine) -> impl Iterator<Item = &'a Profile> {
        let (case, who) = (self.case, member.who.filter(|_| !self.case.anonymous));
        let profiles = case.facts.profiles.iter().enumerate().filter(move |(index, profile)| {
            !profile.suggested && who.is_some() && case.cluster.of_profile(*index) == who
        });
        profiles.map(|(_, profile)| profile)
    }

    /// The report's value of a flag, such as `config-file`.
    pub(crate) fn setting(&self, member: &Machine, flag: &str) -> Option<&'a str> {
        let (key, _) = Key::FLAGS.into_iter().find(|(_, name)| *name == flag)?;
        let values = self.profiles(member).filter_map(|profile| profile.value(key));
        values.filter(|value| !value.is_empty()).last()
    }

    /// The form in which the report writes this member's settings, or else any member's.
    pub(crate) fn form(&self, member: &Machine) -> Option<Form> {
        let commonest = |profiles: Vec<&Profile>| {
            let settings = profiles.into_iter().flat_map(|profile| profile.settings.values());
            let forms: Vec<Form> =
                settings.map(|setting| setting.form).filter(|it| *it != Form::Logged).collect();
            let count = |form: &Form| forms.iter().filter(|other| *other == form).count();
            [Form::Flag, Form::Variable, Form::Unit, Form::Yaml]
                .into_iter()
                .filter(|form| count(form) > 0)
                .max_by_key(count)
        };
        // etcd ignores flags and variables when it has a configuration file.
        let has_file = |profile: &Profile| profile.value(Key::ConfigFile).is_some();
        let is_described = self.profiles(member).next().is_some();
        if self.profiles(member).any(has_file)
            || !is_described && self.case.shared(Key::ConfigFile).is_some()
        {
            return Some(Form::Yaml);
        }
        let all = self.case.facts.profiles.iter().filter(|profile| !profile.suggested);
        commonest(self.profiles(member).collect()).or_else(|| commonest(all.collect()))
    }

    /// The member through which etcdctl reaches the cluster.
    pub(crate) fn via(&self) -> &'a Machine {
        let all = self.plan.healthy.iter().chain(&self.plan.voters).chain(&self.script.cast);
        let all: Vec<&Machine> = all.collect();
        self.plan.healthy.iter().find(|it| it.peer.is_some()).unwrap_or(all[0])
    }

    pub(crate) fn uses_tls(&self, member: &Machine) -> bool {
        member.client.as_ref().map_or(member.tls, |url| url.tls)
    }

    pub(crate) fn has_learners(&self) -> bool {
        self.minor >= (3, 4)
    }

    /// The program that restores, checks and defragments files.
    pub(crate) fn file_tool(&self) -> &'static str {
        if self.minor >= (3, 5) { "etcdutl" } else { "etcdctl" }
    }

    /// The patch release, if the report gives it.
    pub(crate) fn patch(&self) -> Option<u8> {
        self.case.version.filter(|version| version.minor == self.minor)?.patch
    }

    /// How long a step waits for a member.
    pub(super) fn patience_seconds(&self) -> u32 {
        // A node has pods to start first, and may even reboot.
        let is_on_node = self.world == World::Real
            && self.case.deployment.is_some_and(|deployment| deployment.is_kubernetes());
        (self.script.election_millis() / 50).max(if is_on_node { 600 } else { 120 })
    }

    pub(super) fn in_commands(&self, text: &str) -> String {
        self.script.written(text, self.world)
    }

    /// A sentence in which what is asked for reads as a variable.
    pub(super) fn in_words(&self, text: &str) -> String {
        let plain = |variable: &str| format!("${}", &variable[2..variable.len() - 3]);
        ASKED.replace(&self.in_commands(text), plain)
    }

    /// The variables that `text` asks for.
    pub(super) fn variables_in(&self, text: &str) -> Vec<String> {
        let asked = self.asked.borrow();
        asked.keys().filter(|name| text.contains(&format!("${{{name}:?}}"))).cloned().collect()
    }

    pub(super) fn unknowns_in(&self, steps: &[Step]) -> Vec<Unknown> {
        let text: String = steps.iter().flat_map(|step| [&*step.commands, &step.check]).collect();
        let unknown =
            |variable| Unknown { meaning: self.asked.borrow()[&variable].clone(), variable };
        self.variables_in(&text).into_iter().map(unknown).collect()
    }

    /// How the operator finds a member of which the report gives no name, address or ID.
    fn role_of(&self, machine: &Machine) -> &'static str {
        let others = self.script.cast.iter().filter(|it| !self.plan.healthy.contains(it));
        match (self.plan.healthy.contains(machine), others.count()) {
            (true, _) => "a healthy member",
            (false, 1) => "the member at fault",
            (false, _) => "one of the members that do not serve",
        }
    }

    /// Says which of the names in the steps are made up, and whom they stand for.
    pub(super) fn legend(&self, steps: &[Step]) -> Option<String> {
        let is_used = |name: &str| {
            steps.iter().any(|step| step.on == name || has_word(&step.instruction, name))
        };
        let made_up = self.script.cast.iter().filter(|it| it.is_name_made_up && is_used(&it.name));
        let mut groups: Vec<(Vec<String>, String)> = Vec::new();
        for machine in made_up {
            let clue = (machine.own_name.clone())
                .or_else(|| machine.peer.as_ref().map(|url| url.to_string()))
                .or_else(|| machine.id.map(|id| format!("member {id}")))
                .unwrap_or_else(|| self.role_of(machine).to_owned());
            match groups.iter_mut().find(|(_, known)| *known == clue) {
                Some((names, _)) => names.push(machine.to_string()),
                None => groups.push((vec![machine.to_string()], clue)),
            }
        }
        let meaning = |(names, clue): &(Vec<String>, String)| match &names[..] {
            [name] => format!("{name} stands for {clue}"),
            _ => format!("{} each stand for {clue}", listed(names)),
        };
        let meanings: Vec<String> = groups.iter().map(meaning).collect();
        (!meanings.is_empty()).then(|| format!("Here {}.", meanings.join("; ")))
    }
}
