//! A diagnosis as a Markdown reply. It points to the paste's lines by number, and quotes none.

use super::answer::{Cause, Certainty, Diagnosis, Note, Span, StandIn, spans};
use super::loopback::how_to_open;
use super::stand_ins::OTHER_ADDRESS;
use super::text::has_word;

fn escaped(text: &str) -> String {
    text.chars()
        .flat_map(|c| "\\*_[]<>$@#~|&".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

fn sentence(text: &str, cause: Option<&Cause>) -> String {
    let written = spans(text).into_iter().map(|span| match span {
        Span::Text(text) => escaped(text),
        Span::Code(code) => format!("`{code}`"),
        Span::Mark(mark) => {
            let evidence = cause
                .iter()
                .flat_map(|cause| &cause.evidence)
                .find(|evidence| evidence.mark == mark);
            evidence.map_or(String::new(), |evidence| format!("({})", evidence.origin))
        }
    });
    written.collect()
}

fn cited(note: &Note) -> String {
    note.origin.map_or(note.text.clone(), |origin| format!("{} ({origin})", note.text))
}

impl Cause {
    fn markdown(&self, page: &str) -> String {
        let certainty =
            if self.certainty == Certainty::Shown { "Shown by the report" } else { "Possible" };
        let (reproduction, fix) = (&self.reproduction, &self.fix);
        let mut blocks = vec![
            format!("### {}", escaped(&self.title)),
            format!(
                "**{certainty}.** {} {}",
                sentence(&self.explanation, Some(self)),
                sentence(&self.risk, None)
            ),
        ];
        blocks.extend(
            self.settle
                .iter()
                .map(|settle| format!("**To settle it:** {}", sentence(settle, None))),
        );
        blocks.push(format!(
            "**{}** ([watch it happen](<{page}#{}>))",
            escaped(&reproduction.verdict()),
            reproduction.link
        ));
        if !reproduction.echoes.is_empty() {
            let lines: Vec<String> = reproduction
                .echoes
                .iter()
                .map(|echo| format!("{} (as in {}): {}", echo.host, echo.origin, echo.text))
                .collect();
            blocks.push(format!("```text\n{}\n```", lines.join("\n")));
        }
        if !reproduction.assumed.is_empty() {
            blocks.push(format!("Assumed: {}", sentence(&reproduction.assumed.join(" "), None)));
        }
        blocks.push(format!(
            "**{}** ([watch the fix](<{page}#{}>))",
            escaped(&fix.verdict()),
            fix.link
        ));
        blocks.push(format!("```sh\n{}\n```", fix.commands));
        blocks.join("\n\n") + "\n"
    }
}

impl Diagnosis {
    /// `page` is the address of the playground, without a fragment.
    pub fn markdown(&self, page: &str) -> String {
        let warning = |note| format!("**Warning.** {}\n", sentence(&cited(note), None));
        let mut blocks: Vec<String> = self.warnings.iter().map(warning).collect();
        blocks.extend(self.causes.iter().map(|cause| cause.markdown(page)));
        if self.causes.is_empty() {
            blocks.push("### No cause found in the cluster's membership or elections\n\nDo not remove members or delete data on the strength of this report.\n".into());
        }
        let notes = |notes: &[Note]| notes.iter().map(cited).collect();
        for (heading, items) in [
            ("Other trouble", notes(&self.unrelated)),
            ("Harmless", notes(&self.harmless)),
            ("Please paste next", self.paste_next.clone()),
        ] {
            if !items.is_empty() {
                let items: String =
                    items.iter().map(|item| format!("- {}\n", sentence(item, None))).collect();
                blocks.push(format!("**{heading}**\n\n{items}"));
            }
        }
        blocks.extend(self.legend(&blocks.concat()));
        let advice = how_to_open(page).filter(|_| !self.causes.is_empty());
        blocks.extend(advice.map(|advice| format!("**To open the links:** {advice}\n")));
        blocks.join("\n")
    }

    /// Says that the names and addresses in the reply are stand-ins, and for whom.
    fn legend(&self, reply: &str) -> Option<String> {
        let is_used = |word: &str| has_word(reply, word);
        let entry = |StandIn { name, address, clue, .. }: &StandIn| {
            let at = address.as_ref().map(|address| format!(", at `{address}`,"));
            let clue = clue.as_deref().unwrap_or("a member that no single line identifies");
            format!("- `{name}`{} is {clue}.\n", at.unwrap_or_default())
        };
        let used = (self.stand_ins.iter())
            .filter(|it| is_used(&it.name) || it.address.as_deref().is_some_and(is_used));
        let other = is_used(OTHER_ADDRESS)
            .then(|| format!("- `{OTHER_ADDRESS}` is an address that belongs to no member.\n"));
        let entries: String = used.map(entry).chain(other).collect();
        (self.is_anonymous && !entries.is_empty()).then(|| {
            format!(
                "**The names and addresses above are stand-ins.** Put the real ones in their \
                 place before you run a command.\n\n{entries}"
            )
        })
    }
}
