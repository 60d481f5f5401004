//! What to type in place of a command that a drill refuses. It is the same in every drill, so that
//! it gives no cause away.

use super::prompt::EDITORS;

/// For a refusal that names one of these programs.
const BY_PROGRAM: &[(&[&str], &str)] = &[
    (&["ssh"], "`ssh HOST` and `ssh HOST COMMAND` work only at the start of a line"),
    (&["scp", "rsync", "sftp"], "`scp -r PATH HOST:PATH` copies to another host"),
    (&EDITORS, "`vi FILE` works only on a line of its own"),
    (&["emacs", "view"], "`vi FILE` opens an editor"),
    (&["su", "sudo"], "You are root already, and `sudo -u etcd COMMAND` runs as the other user"),
    (
        &["curl", "wget", "ping", "nc", "telnet", "nmap", "traceroute"],
        "Try `curl http://HOST:2379/health`, or `etcdctl endpoint status -w table` for figures",
    ),
    (
        &["journalctl", "dmesg"],
        "Try `journalctl -u etcd -n 20`, with `-f` to follow, `--since -5m` for a span, or \
         `| grep -v info` for warnings",
    ),
    (&["tail"], "`tail -n 20 FILE` shows a file's end, and `journalctl -fu etcd` follows the log"),
    (&["watch"], REPEAT),
    (
        &["systemctl", "service", "docker", "crictl", "kubectl", "reboot", "shutdown"],
        "The only service is etcd: try `systemctl status etcd`, or `cat`, `start`, `stop` or \
         `restart` in place of `status`",
    ),
    (&["hostname", "ifconfig", "ip", "dig", "nslookup"], "`ip addr` shows the host's address"),
    (&["netstat", "ss", "lsof", "iptables"], "`ss -ltnp` shows what listens on which port"),
    (
        &["ps", "top", "htop", "free", "uptime", "vmstat", "iostat", "sar"],
        "`ps aux`, `top` and `iostat` show what is known of the host's load",
    ),
    (&["df", "mount", "lsblk", "findmnt", "smartctl"], "`df -h` and `iostat` show the one disk"),
    (&["tar", "zip", "gzip", "ln", "cp"], "`cp -a FROM TO` copies a file or a directory"),
    (&["du", "ncdu"], "`du -sh DIRECTORY/*` shows what takes the room"),
    (
        &["find", "locate", "tree"],
        "`find DIRECTORY` knows `-name`, `-type`, `-size` and `-maxdepth`. Add `| xargs ls -ld` for \
         details. Files have no dates here",
    ),
    (
        &["ls", "ll", "stat", "file"],
        "`ls -la PATH` shows owners and sizes. Files have no dates here",
    ),
    (&["grep"], "To search a directory, try `find DIRECTORY -name '*.yml' | xargs grep WORD`"),
    (
        &["cfssl", "certbot"],
        "`openssl x509 -noout -enddate -in FILE` reads a certificate, and `make-cert --help` tells \
         how to issue one",
    ),
    (&["bbolt"], "`etcdutl snapshot status FILE` reads a database"),
    (&["history"], "↑ recalls your own commands"),
    (&["help", "man"], "Try `etcdctl --help`. Tab completes the names of programs and flags"),
];

const REPEAT: &str =
    "To repeat a command, give the loop an end: `for i in 1 2 3; do COMMAND; sleep 5; done`";

/// For any other refusal, by a part of its text.
const BY_KIND: [(&str, &str); 9] = [
    ("would never end", REPEAT),
    ("taken back", REPEAT),
    ("the limit for one line", REPEAT),
    ("background", "Leave out the `&`"),
    ("users `root` and `etcd`", "Leave out `sudo`, since you are root already"),
    (
        "has no program",
        "Type a letter to see the programs that begin with it. `systemctl status etcd`, \
         `journalctl -u etcd` and `etcdctl --help` are good places to start",
    ),
    ("does not know", SIMPLER),
    ("is not simulated", SIMPLER),
    ("this shell has no", "Use plain variables, `$(…)` and pipes, or keep the text in a file"),
];

const SIMPLER: &str = "Leave that part out, and filter the output with `grep`, `sort` or `tail`";

pub(super) fn with_advice(mut refusal: String) -> String {
    // One that goes on in whole sentences has its own advice.
    if refusal.ends_with('.') {
        return format!("That cannot be done: {refusal}");
    }
    // The shell's own wording recommends a scenario's statement, which a drill does not have.
    if refusal.contains("no mounts") {
        refusal = "this host has no program `mount`".to_owned();
    }
    let named = refusal.split('`').nth(1).and_then(|quoted| quoted.split(' ').next());
    let is_unsupported = ["has no program", "does not know", "is not simulated"]
        .iter()
        .any(|words| refusal.contains(words));
    let named = named.filter(|_| is_unsupported).map(crate::etcd::files::path::name);
    let own =
        BY_PROGRAM.iter().find(|(programs, _)| named.is_some_and(|it| programs.contains(&it)));
    let general = || BY_KIND.iter().find(|(words, _)| refusal.contains(words)).map(|it| it.1);
    let advice = own.map(|it| it.1).or_else(general);
    let advice = advice.map(|advice| format!(" {advice}.")).unwrap_or_default();
    let stop = if refusal.ends_with('?') { "" } else { "." };
    format!("That cannot be done: {refusal}{stop}{advice}")
}
