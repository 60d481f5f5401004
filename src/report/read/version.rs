//! Finds etcd's version among all the other versions that a report mentions.

use crate::report::answer::Origin;
use crate::report::facts::StatedVersion;
use crate::report::pattern::Pattern;
use crate::report::text::{head, tail};

static NUMBER: Pattern = Pattern::new(r"(?:\bv?|_v)(?:2\.[0-3]|3\.[0-7])(?:\.\d{1,2})?\b");
/// What must stand before the number, from the surest to the weakest.
static CONTEXTS: [Pattern; 5] = [
    Pattern::new(concat!(
        r#"(?:etcd Version: |"etcd-version": ?"|\[version: |"local-server-version": ?""#,
        r#"|"etcdserver": ?")$"#,
    )),
    Pattern::new(r"[0-9a-f]{8} *[,|] *$"),
    Pattern::new(concat!(
        r#"(?i)(?:etcd[\w-]*[:@]|etcd_(?:image_tag|ver|version)["']?[=:] ?["']?"#,
        r#"|(?:^|["\s]|etcd\S*/)v3@|kubernetes.io/version[=:] ?"?)$"#,
    )),
    Pattern::new(
        r"(?i)\betcd(?:2|ctl|-server)?[\s*`_(-]*(?:(?:server|cluster|version|is|at|on)[\s*`:(]*)*$",
    ),
    Pattern::new(concat!(
        r#"(?i)(?:^[\s*`-]*(?:version:? *)?|^\W*tag: "?|[.,(] ?"#,
        r#"|\b(?:on|running|using|run|use|is|to|all|node|member|cluster) )$"#,
    )),
];

/// Tools for etcd, which have versions of their own.
static TOOL: Pattern =
    Pattern::new(r"etcd-?(?:operator|manager|backup|defrag|druid|browser|keeper|adm|wrapper)\S*$");
/// A product's name beside the word "version".
static SUBJECT: Pattern =
    Pattern::new(r"(?i)(?:\b([a-z][\w-]*)[*`)]* )?\bversions?\b(?: of (?:the )?([a-z][\w-]*))?");
static NO_PRODUCT: Pattern = Pattern::new(
    r"(?ix) etcd | ^(?: |the|a|this|that|which|what|my|our|same|new|old|latest|current|on|in|with|to
    |is|and|use|using|run|runs|running|cluster|server|member|node|release )$",
);
/// Products whose versions can pass for etcd's.
static PRODUCT: Pattern = Pattern::new(
    r"(?ix)\b(?: apisix|milvus|patroni|rancher|helm|calico|kubespray|kubesphere|kubekey|ansible
    |python|longhorn|traefik|harbor|containerd|compose|mayastor|openebs|flatcar|alpine )\b",
);
/// A template's heading stands at most this far above its answer.
const HEADING_LINES: u32 = 6;

/// Whether the last product that the text speaks of is another than etcd, if it speaks of any.
fn is_about_another(text: &str) -> Option<bool> {
    static ETCD: Pattern = Pattern::new("(?i)etcd");
    let subjects = SUBJECT.all(text).filter(|it| !NO_PRODUCT.is_in(it.either(2, 1)));
    let others = subjects.map(|it| it.range()).chain(PRODUCT.ranges(text));
    let other = others.map(|range| range.end).max();
    let own = ETCD.ranges(text).last().map(|range| range.end);
    other.or(own).map(|_| other > own)
}

#[derive(Default)]
pub(super) struct Versions {
    best: Option<(usize, StatedVersion)>,
    /// The last line that spoke of another product's version.
    foreign: Option<Origin>,
}

/// Reads `3.5` or `v3.5.9`.
pub(crate) fn parse(text: &str, origin: Origin) -> Option<StatedVersion> {
    let mut parts = text.trim().trim_start_matches(['_', 'v']).split('.').map(str::parse);
    let minor = (parts.next()?.ok()?, parts.next()?.ok()?);
    Some(StatedVersion { origin, minor, patch: parts.next().transpose().ok()? })
}

impl Versions {
    /// Returns whether the line states etcd's version.
    pub(super) fn read(&mut self, text: &str, origin: Origin, is_log: bool) -> bool {
        let mut found = false;
        for range in NUMBER.ranges(text).take(50) {
            let (before, number, after) =
                (tail(&text[..range.start], 60), &text[range.clone()], &text[range.end..]);
            let continues = after
                .strip_prefix('.')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            let is_address = continues
                || before
                    .strip_suffix('.')
                    .is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()));
            let Some(rank) =
                CONTEXTS.iter().position(|context| context.is_in(before)).filter(|_| !is_address)
            else {
                continue;
            };
            let Some(version) = parse(number, origin) else { continue };
            // With no product named, only a whole version counts: "took 3.2 s" is none.
            let is_vague =
                rank == 4 && (is_log || (version.patch.is_none() && !number.starts_with('v')));
            let is_below_a_heading = self.foreign.is_some_and(|at| {
                at.file == origin.file && origin.line.abs_diff(at.line) <= HEADING_LINES
            });
            let is_anothers = match rank {
                4 => is_about_another(before).unwrap_or(is_below_a_heading),
                _ => TOOL.is_in(before),
            };
            if is_vague || is_anothers || (rank == 3 && before.contains("bitnami/")) {
                continue;
            }
            // The last banner wins, since the member may have been upgraded.
            if self.best.is_none_or(|(best, _)| rank < best || rank == 0) {
                self.best = Some((rank, version));
            }
            found = true;
        }
        if let Some(is_anothers) = (!is_log).then(|| is_about_another(head(text, 200))).flatten() {
            self.foreign = is_anothers.then_some(origin);
        }
        found
    }

    pub(super) fn finish(self) -> Option<StatedVersion> {
        self.best.map(|(_, version)| version)
    }
}
