//! The results as JUnit XML: a `testsuite` for each file, and a `testcase` for each of its seeds.

use super::case::{Case, Status};
use super::files::BadInput;
use super::tally::Tally;
use crate::cli::output::{self, NONCHARACTERS};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io;
use std::time::Duration;

type Xml = Writer<Vec<u8>>;

pub fn report(bad_inputs: &[BadInput], cases: &[Case]) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_report(&mut xml, bad_inputs, cases).expect("writing to memory cannot fail");
    String::from_utf8(xml.into_inner()).expect("only text was written") + "\n"
}

fn write_report(xml: &mut Xml, bad_inputs: &[BadInput], cases: &[Case]) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let tally = Tally { bad_inputs: bad_inputs.len(), ..Tally::of(cases) };
    write_group(xml, "testsuites", "raftlab", &tally, |xml| {
        bad_inputs.iter().try_for_each(|bad| write_bad_input(xml, bad))?;
        for cases in cases.chunk_by(|first, second| std::ptr::eq(first.file, second.file)) {
            write_group(xml, "testsuite", &cases[0].file.source.name, &Tally::of(cases), |xml| {
                cases.iter().try_for_each(|case| write_case(xml, case))
            })?;
        }
        Ok(())
    })
}

fn write_group(
    xml: &mut Xml,
    tag: &str,
    name: &str,
    tally: &Tally,
    content: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let attributes = [
        ("name", attribute(name)),
        ("tests", (tally.runs() + tally.bad_inputs).to_string()),
        ("failures", tally.failed.to_string()),
        ("errors", (tally.errors + tally.bad_inputs).to_string()),
        ("skipped", tally.not_judged.to_string()),
        ("time", seconds(tally.duration)),
    ];
    let attributes = attributes.iter().map(|(key, value)| (*key, value.as_str()));
    xml.create_element(tag).with_attributes(attributes).write_inner_content(content)?;
    Ok(())
}

/// The element that says why a `testcase` did not pass.
struct Problem<'a> {
    tag: &'a str,
    message: &'a str,
    /// Some JUnit viewers show only the details, so they repeat the message.
    details: &'a str,
}

fn write_bad_input(xml: &mut Xml, bad: &BadInput) -> io::Result<()> {
    let file = bad.path.to_string_lossy();
    let problem = Problem { tag: "error", message: bad.headline(), details: &bad.message };
    write_group(xml, "testsuite", &file, &Tally { bad_inputs: 1, ..Tally::default() }, |xml| {
        write_testcase(xml, &file, &file, Duration::ZERO, Some(problem))
    })
}

fn write_case(xml: &mut Xml, case: &Case) -> io::Result<()> {
    let file = &case.file.source.name;
    let tag = match case.status {
        Status::Passed | Status::Solved(_) => None,
        Status::NotJudged(_) => Some("skipped"),
        Status::Failed(_) | Status::FailedStrictly(_) | Status::Unsolved(_) => Some("failure"),
        Status::Error(_) => Some("error"),
    };
    let message = &case.status.reason().unwrap_or_default();
    let details = &format!("{message}\nRepeat with: {}", case.command());
    let problem = tag.map(|tag| Problem { tag, message, details });
    write_testcase(xml, file, &format!("{file}, seed {}", case.seed), case.duration, problem)
}

fn write_testcase(
    xml: &mut Xml,
    file: &str,
    name: &str,
    duration: Duration,
    problem: Option<Problem>,
) -> io::Result<()> {
    let (file, name, time) = (attribute(file), attribute(name), seconds(duration));
    let attributes = [("name", &*name), ("classname", &file), ("file", &file), ("time", &time)];
    let testcase = xml.create_element("testcase").with_attributes(attributes);
    if let Some(Problem { tag, message, details }) = problem {
        testcase.write_inner_content(|xml| {
            let element = xml.create_element(tag).with_attribute(("message", &*attribute(message)));
            element.write_text_content(BytesText::new(&text(details))).map(drop)
        })?;
    } else {
        testcase.write_empty()?;
    }
    Ok(())
}

/// Replaces the characters that XML forbids. The writer escapes markup, but lets those through.
fn text(text: &str) -> String {
    output::harmless(text).replace(NONCHARACTERS, "\u{fffd}")
}

/// Puts a value on one line, since an XML parser would turn an attribute's line breaks into spaces.
fn attribute(value: &str) -> String {
    text(&super::one_line(value))
}

fn seconds(duration: Duration) -> String {
    format!("{:.3}", duration.as_secs_f64())
}
