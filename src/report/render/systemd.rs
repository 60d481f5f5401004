//! etcd as a unit of systemd.

use super::host::{Change, Host, Start, require_own_address};
use super::{Job, settings_file, shell};
use crate::report::facts::Form;
use crate::report::script::Machine;
use crate::report::words::listed;

pub(super) struct Systemd;

const HAVING: &str = r#"having() { # Lists the unit's files that have this setting.
  systemctl show -p FragmentPath -p DropInPaths -p EnvironmentFiles "$unit" | grep -o '/[^ ]*' |
    xargs grep -slE -- "^\s*([^#; ].*)?$1" || true
}"#;

/// Changes a setting where the unit has it. etcd refuses a flag beside its variable, and ignores
/// both beside a configuration file, so only the files can say which form is right.
const CHANGE: &str = r#"change() { # FLAG VARIABLE VALUE. An empty value takes the setting out.
  flag="--$1([= ] *(\\\\?[\"'])?[^- \"'\\\\][^ \"'\\\\]*(\\\\?[\"'])?)?(\s|\"|\$)"
  new=$(printf %s "$3" | sed 's/[\\&#]/\\&/g')
  files=$(having "($flag|\b$2=)")
  for each in $files; do
    keep_copy "$each"
    [ -n "$3" ] || sed -i -E "/^\s*[#;]/b; s#$flag#\4#" "$each"
    sed -i -E -e "/^\s*[#;]/b; s#$flag#--$1=\2$new\3\4#" \
      -e "s#\b$2=([\"']?)[^ \"']*#$2=\1$new#" "$each"
  done
  if [ -z "$files" ] && [ -n "$3" ]; then
    mkdir -p "/etc/systemd/system/$unit.d"
    printf '[Service]\nEnvironment="%s=%s"\n' "$2" "$3" >"/etc/systemd/system/$unit.d/$1.conf"
  fi
  systemctl daemon-reload
}"#;

/// Checks that etcd takes its settings from the unit. Otherwise a change would not reach etcd, and
/// an empty member might found a cluster of its own.
const REQUIRE_OWN_SETTINGS: &str = r#"[ -z "$(having '(--config-file|ETCD_CONFIG_FILE)')" ] ||
  fail 'etcd reads a configuration file. Make the change there, by hand.'
program=$(systemctl show -p ExecStart "$unit" | sed -n 's/^ExecStart={ path=\([^ ]*\).*/\1/p')
if grep -qsIE -e '--(initial-|listen-|config-file)' "$program"; then
  fail "the script $program gives etcd its flags. Make the change there, by hand."
fi"#;

const IS_FORCED: &str =
    r#"[ -n "$(having '(-force.new.cluster([^=]|$|=true)|FORCE.NEW.CLUSTER=.?true)')" ]"#;

fn unit(job: &Job<'_>) -> String {
    let own = job.case.facts.unit.as_deref().filter(|_| !job.case.anonymous);
    own.unwrap_or("etcd").to_owned()
}

impl Host for Systemd {
    fn require_machine(&self, job: &Job<'_>, member: &Machine) -> String {
        let root = "[ \"$(id -u)\" = 0 ] || fail 'this step needs root.'";
        let unit = shell::quoted(&unit(job));
        let known = format!("systemctl cat {unit} >/dev/null");
        format!("{}\n{root}\n{known}", require_own_address(job, member)).trim_start().into()
    }

    fn is_running(&self, job: &Job<'_>, _: &Machine) -> String {
        // The exit code of `is-active` would miss a member that waits for a quorum, or that is
        // between two restarts.
        format!(
            "! systemctl is-active {} | grep -qx -e inactive -e failed",
            shell::quoted(&unit(job))
        )
    }

    fn stop(&self, job: &Job<'_>, _: &Machine) -> String {
        format!("systemctl stop {}", shell::quoted(&unit(job)))
    }

    fn functions(&self, job: &Job<'_>, _: &Machine) -> Vec<(&'static str, String)> {
        let unit = format!("unit={}", shell::quoted(&format!("{}.service", unit(job))));
        vec![("$unit", unit), ("having", HAVING.to_owned()), ("change", CHANGE.to_owned())]
    }

    fn require_start(&self, job: &Job<'_>, member: &Machine, start: &Start) -> String {
        match settings_file::path(job, member) {
            _ if start.changes.is_empty() => String::new(),
            Some(file) => settings_file::require(&file),
            None => REQUIRE_OWN_SETTINGS.to_owned(),
        }
    }

    fn is_forced(&self, job: &Job<'_>, member: &Machine) -> Option<String> {
        let file = settings_file::path(job, member);
        Some(file.map_or(IS_FORCED.to_owned(), |file| settings_file::is_forced(&file)))
    }

    fn start(&self, job: &Job<'_>, member: &Machine, start: &Start) -> String {
        let unit = unit(job);
        let mut lines = Vec::new();
        match settings_file::path(job, member) {
            _ if start.changes.is_empty() => {}
            Some(file) => lines.push(settings_file::edit(&file, &start.changes)),
            None => lines.extend(start.changes.iter().map(|change| {
                let value = change.value.as_deref().unwrap_or("''");
                format!("change {} {} {value}", change.flag, change.variable())
            })),
        }
        // The unit reports that it is ready only once there is a quorum.
        lines.push(format!("systemctl start --no-block {}", shell::quoted(&unit)));
        lines.join("\n")
    }

    fn about_starting(&self, job: &Job<'_>, member: &Machine, start: &Start) -> String {
        let has_file = settings_file::path(job, member).is_some();
        let name = |change: &Change| match job.form(member) {
            _ if has_file => format!("`{}`", change.flag),
            Some(Form::Variable | Form::Unit) => format!("`{}`", change.variable()),
            Some(Form::Flag) => format!("`--{}`", change.flag),
            _ => format!("`{}`", change.flag),
        };
        let names: Vec<String> = start.changes.iter().map(name).collect();
        if names.is_empty() {
            return String::new();
        }
        let place = if has_file { "its configuration file" } else { "the unit's own files" };
        format!("This changes {} in {place}, and keeps a copy.", listed(&names))
    }

    fn own_data(&self, job: &Job<'_>, _: &Machine) -> String {
        format!(
            "user=$(systemctl show -p User {} | cut -d= -f2)\n\
             chown -R \"${{user:-root}}:\" \"$data\"",
            shell::quoted(&unit(job))
        )
    }

    fn log(&self, job: &Job<'_>, _: &Machine) -> String {
        format!("journalctl -u {} -n 5000 --no-pager", shell::quoted(&unit(job)))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::{CHANGE, HAVING, IS_FORCED, REQUIRE_OWN_SETTINGS};

    /// The unit's file, its environment file and its drop-ins, after the changes were made twice.
    fn changed(unit: &str, environment: &str, changes: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("unit"), unit).unwrap();
        fs::write(folder.path().join("environment"), environment).unwrap();
        let script = format!(
            "set -eu; unit=kv; keep_copy() {{ :; }}\n\
             systemctl() {{ [ $1 != show ] || echo $PWD/{{unit,environment,system/kv.d/*}}; }}\n\
             {HAVING}\n{}\n{changes}\n{changes}\ncat unit environment system/kv.d/* || true",
            CHANGE.replace("/etc/systemd", "$PWD")
        );
        let output = Command::new("bash").args(["-c", &script]).current_dir(&folder).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    #[test]
    fn a_setting_changes_in_the_form_that_it_has_and_nothing_else_does() {
        let list = "change initial-cluster ETCD_INITIAL_CLUSTER 'a=https://a:1,b&=https://b:1'";
        for (before, after) in [
            ("x --initial-cluster a=1 --name a", "x --initial-cluster=NEW --name a"),
            ("x --initial-cluster='a=1' \\", "x --initial-cluster='NEW' \\"),
            (r#"sh -c "x --initial-cluster=\"${L}\"""#, r#"sh -c "x --initial-cluster=\"NEW\"""#),
            ("E=\"ETCD_INITIAL_CLUSTER=a\" \"B=1\"", "E=\"ETCD_INITIAL_CLUSTER=NEW\" \"B=1\""),
        ] {
            let rest = "\n# --initial-cluster=a\nx --initial-cluster-state=new\n";
            let after = after.replace("NEW", "a=https://a:1,b&=https://b:1");
            assert_eq!(changed(&format!("{before}{rest}"), "", list), format!("{after}{rest}"));
        }
        let name = "change name ETCD_NAME b";
        assert_eq!(changed("", "ETCD_NAME=\"a\"\n", name), "ETCD_NAME=\"b\"\n");
    }

    #[test]
    fn a_forced_start_is_found_in_each_form() {
        for (setting, is_forced) in [
            ("x --force-new-cluster", true),
            ("x --force-new-cluster=true \\", true),
            ("ETCD_FORCE_NEW_CLUSTER=\"true\"", true),
            ("x --force-new-cluster=false", false),
            ("ETCD_FORCE_NEW_CLUSTER=", false),
            ("# ETCD_FORCE_NEW_CLUSTER=true", false),
        ] {
            let said = changed(setting, "", &format!("if {IS_FORCED}; then echo forced; fi"));
            assert_eq!(said.starts_with("forced"), is_forced, "{setting}");
        }
    }

    #[test]
    fn no_setting_is_changed_behind_a_script_that_has_its_own() {
        let guard = format!(
            "fail() {{ echo \"$*\"; exit; }}\n\
             systemctl() {{ [ $3 != ExecStart ] || echo 'ExecStart={{ path=unit ; }}'; }}\n\
             {REQUIRE_OWN_SETTINGS}"
        );
        assert!(changed("exec etcd --initial-cluster a=b", "", &guard).starts_with("the script"));
        assert_eq!(changed("exec etcd", "", &guard), "exec etcd");
    }

    #[test]
    fn a_new_setting_gets_a_drop_in_and_can_be_taken_out_again() {
        let force = "change force-new-cluster ETCD_FORCE_NEW_CLUSTER";
        let set = changed("x\n", "", &format!("{force} true"));
        assert_eq!(set, "x\n[Service]\nEnvironment=\"ETCD_FORCE_NEW_CLUSTER=true\"\n");
        assert!(!changed("x\n", "", &format!("{force} true; {force} ''")).contains("true"));
        assert_eq!(changed("x --force-new-cluster -y\n", "", &format!("{force} ''")), "x  -y\n");
    }
}
