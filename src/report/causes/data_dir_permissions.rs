//! The user that etcd runs as may not use the data directory.

use super::bitnami_member_id_lost::UPDATING;
use super::storage::{self, Extent, Faults, Scene};
use super::surroundings::unexplained_failure;
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::deployment::Deployment;
use crate::report::facts::{Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::Script;

pub(super) static RULE: Rule = Rule {
    id: "data-dir-permissions",
    layer: Layer::Files,
    symptoms: &[FATAL, TOO_OPEN, UNLISTED, ERROR, SPOKEN],
    find,
};

static DENIED: Pattern =
    Pattern::new(r"(?i)permission denied|operation not permitted|Access is denied");

const FATAL: Symptom = Symptom::new(storage::GIVES_UP)
    .only_if(|text| DENIED.is_in(text) && storage::is_about_data(text))
    .keeping(storage::FIELDS_WITH_PATHS)
    .ending("it may not use its data directory");
/// A few releases of 2020 refused a mode other than 700. Later ones warn.
const TOO_OPEN: Symptom = Symptom::new(&["without desired file permission"])
    .only_if(|text| text.contains("cannot access"))
    .ending("its data directory has another mode than 700");
/// An error without its reason. Before 3.5 etcd omits it, and later a pager may cut it off.
const UNLISTED: Symptom = Symptom::new(&[
    "error listing data dir",
    "failed to list data directory",
    "cannot access data directory",
    "cannot access member directory",
])
.only_if(storage::lacks_its_reason)
.ending("it cannot read its data directory");
const ERROR: Symptom = Symptom::new(&["permission denied"])
    .only_if(|text| {
        // An operator's own `ls` is denied even when the permissions are right, so only errors from
        // a start count.
        static BY_A_START: Pattern = Pattern::new(
            r"(?:open|mkdir|stat|rename) /\S*: permission|/bitnami/etcd\S*: Permission",
        );
        static BY_HAND: Pattern = Pattern::new(r"^\s*(?:-?bash: )?(?:ls|cd|du|cat|rm|cp|mv):");
        BY_A_START.is_in(text) && !BY_HAND.is_in(text) && storage::is_about_data(text)
    })
    .said_by(Voice::Anyone);
const SPOKEN: Symptom = Symptom::new(&["permission", "owned by", "writable", "write to"])
    .only_if(|text| {
        static TROUBLE: Pattern =
            Pattern::new(r"(?i)\bpermissions? (?:denied|issues?|errors?|problems?)\b");
        static UNWRITABLE: Pattern = Pattern::new(
            r"(?i)\bowned by root|(?:cannot|can't|unable to) write to|wrong permissions",
        );
        static PLACE: Pattern =
            Pattern::new(r"(?i)\betcd\b.*\b(?:data[ -](?:dir|folder)|volume|pvc?\b|mount)");
        (TROUBLE.is_in(text) || UNWRITABLE.is_in(text)) && PLACE.is_in(text)
    })
    .about(&[&[
        "permission*|ownership|owner|fsgroup|scc|selinux|non-root",
        "denied|wrong|error*|issue*|problem*|cannot|can't|fail*",
        "volume*|hostpath|pvc*|data|director*|mount*|nfs",
    ]]);

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let of = |symptom: &Symptom| Faults::find(case, |event| symptom.is(&event.what));
    let certain = of(&FATAL).or_else(|| of(&TOO_OPEN));
    let is_certain = certain.is_some();
    let faults = certain.or_else(|| of(&UNLISTED)).or_else(|| of(&ERROR)).or_else(|| of(&SPOKEN));
    let is_guess = faults.is_none();
    let faults = faults.or_else(|| {
        let is_by_docker = case.facts.bitnami && case.deployment == Some(Deployment::Compose);
        let is_alone = case.voters.is_none_or(|voters| voters == 1);
        let has_data = case.has(|what| matches!(what, What::Started { .. }) || UPDATING.is(what));
        let failure =
            unexplained_failure(case).filter(|_| is_by_docker && is_alone && !has_data)?;
        Faults::find(case, |event| std::ptr::eq(event, failure))
    })?;
    let (sign, name) = (faults.first, faults.name(case));
    let mut account = Account::default();
    if TOO_OPEN.is(&sign.what) {
        let sentence = "This release of etcd insists on mode 700 for its data directory [].";
        account.say(sentence, &[sign.origin]);
    } else {
        account.say(
            match SPOKEN.is(&sign.what) {
                _ if is_guess => "The container does not start [], and no line says why. \
                                  Bitnami's image runs as user 1001, and not as root."
                    .to_owned(),
                true => "The report speaks of permissions on etcd's data [].".to_owned(),
                false => format!("The system does not let {name} use its data directory []."),
            },
            &[sign.origin],
        );
        account.say(
            "Usually the directory, or a file in it, belongs to another user than etcd runs as: a \
             new volume is root's, and so is what a restore under `sudo` makes. If the owner is \
             right, look at the directories above it, and at SELinux's labels with `ls -Z`.",
            &[],
        );
    }
    faults.note(case, &mut account);

    let mut script = Script::new(case);
    script.needs((3, 0));
    let scene = Scene::cast(&mut script, &faults, Extent::of(case));
    let names = scene.names();
    script.assume("etcd runs as the user etcd, and root owns the directory.");
    let has_run = case.has(|what| match what {
        What::Remark(remark) => remark.message.contains("initialized"),
        what => *what == What::Started { restart: true },
    });
    let is_first_start = !has_run
        && ["data directory: ", "create directory"].iter().any(|it| sign.message.contains(it))
        && !sign.message.contains("failed to list");
    for member in &scene.faulty {
        script.line(format!("{member}% mkdir -p {}", storage::data_dir(&script, member)));
    }
    if !is_first_start {
        scene.boot(&mut script);
        scene.faulty.iter().for_each(|member| script.terminate(member));
    } else if scene.has_quorum() {
        script.boot(&scene.healthy, &scene.all);
    } else {
        scene.healthy.iter().for_each(|member| script.run(&script.launch(member, &scene.all)));
    }
    script.say(format!("Root owns the data directory of {names}, and etcd runs as another user."));
    for member in &scene.faulty {
        script.run(&script.launch(member, &scene.all).unprivileged());
    }
    scene.end(&mut script, 1, "data dir");
    script.plan(Plan::new(
        format!("Give the data directory of {names} to etcd's user, and start etcd there."),
        Look::Owner(scene.faulty[0].clone()),
        &scene.healthy,
        scene.faulty.iter().cloned().map(Action::OwnData),
        &scene.all,
    ));
    let strength = match case.recovery(sign) {
        _ if is_guess => Strength::Usual,
        _ if is_certain || storage::ends_a_start(sign) => Strength::of(case, sign),
        Some(_) => Strength::Conceivable,
        None => Strength::Likely,
    };
    account.conclude(
        strength,
        format!("{name} may not use its data directory"),
        "No data is at risk. Do not point etcd at another, empty directory to get it started.",
        "Run `ls -lR` on the data directory as root, and compare the owners with etcd's user.",
        script,
    )
}
