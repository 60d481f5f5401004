//! A command's result, in each of the formats that `-w` can name.

use std::fmt::Display;

use super::{BAD_FEATURE, Client, Flow, table};
use crate::etcd::go;
use crate::etcd::id::Id;
use crate::etcd::log::Json;
use crate::etcd::rpc::Status;
use crate::etcd::version::Change;

/// A format that is left out is one that the real command does not support.
#[derive(Default)]
pub(super) struct Output {
    simple: Vec<String>,
    table: Option<(Vec<&'static str>, Vec<Vec<String>>)>,
    json: Option<String>,
    fields: Vec<Fields>,
    has_fields: bool,
}

impl Output {
    pub fn lines(simple: Vec<String>) -> Output {
        Output { simple, ..Output::default() }
    }

    /// A table, whose simple form has commas between the cells.
    pub fn rows(headings: &[&'static str], rows: Vec<Vec<String>>) -> Output {
        Output::lines(rows.iter().map(|row| row.join(", ")).collect()).table(headings, rows)
    }

    pub fn table(self, headings: &[&'static str], rows: Vec<Vec<String>>) -> Output {
        Output { table: Some((headings.to_vec(), rows)), ..self }
    }

    pub fn json(self, value: &dyn Json) -> Output {
        Output { json: Some(value.json()), ..self }
    }

    pub fn fields(self, blocks: impl IntoIterator<Item = Fields>) -> Output {
        Output { fields: blocks.into_iter().collect(), has_fields: true, ..self }
    }
}

/// A JSON object, whose keys keep their order.
#[derive(Clone, Default)]
pub(super) struct Object(Vec<String>);

impl Object {
    pub fn with(mut self, key: &str, value: &dyn Json) -> Object {
        self.0.push(format!("\"{key}\":{}", value.json()));
        self
    }

    /// Go's `omitempty`, which every field of etcd's replies has.
    pub fn unless_empty(self, key: &str, value: &dyn Json) -> Object {
        let is_empty = ["0", "\"\"", "false", "[]", "null"].contains(&value.json().as_str());
        if is_empty { self } else { self.with(key, value) }
    }
}

impl Json for Object {
    fn json(&self) -> String {
        format!("{{{}}}", self.0.join(","))
    }
}

impl Json for Vec<Object> {
    fn json(&self) -> String {
        format!("[{}]", go::join(self.iter().map(Json::json), ","))
    }
}

/// `None` is `null`, which is also what Go makes of a list that nothing was added to.
impl<T: Json> Json for Option<T> {
    fn json(&self) -> String {
        self.as_ref().map_or("null".to_owned(), Json::json)
    }
}

/// Lines of `-w fields`.
#[derive(Default)]
pub(super) struct Fields(Vec<String>);

impl Fields {
    pub fn plain(mut self, name: &str, value: impl Display) -> Fields {
        self.0.push(format!("\"{name}\" : {value}"));
        self
    }

    pub fn plain_if(self, is_shown: bool, name: &str, value: impl Display) -> Fields {
        if is_shown { self.plain(name, value) } else { self }
    }

    pub fn quoted(self, name: &str, value: impl Display) -> Fields {
        self.plain(name, go::quote(&value.to_string()))
    }

    /// The empty line that ends a member, an endpoint or an alarm.
    pub fn gap(mut self) -> Fields {
        self.0.push(String::new());
        self
    }
}

/// A reply in JSON, as far as its header.
pub(super) fn header_json(status: &Status) -> Object {
    let header = Object::default()
        .unless_empty("cluster_id", &status.cluster.0)
        .unless_empty("member_id", &status.member.0)
        .unless_empty("revision", &status.revision)
        .unless_empty("raft_term", &status.term);
    Object::default().with("header", &header)
}

impl Client<'_, '_> {
    pub(super) fn format(&self) -> &str {
        self.arguments.value("write-out").unwrap_or("simple")
    }

    pub(super) fn check_format(&mut self) -> Flow {
        match self.format() {
            "simple" | "table" | "json" => Ok(()),
            "fields" if self.has(Change::FieldsFormat) => Ok(()),
            "protobuf" => {
                Err(self.session.exit(BAD_FEATURE, "raftlab: -w protobuf is not simulated"))
            }
            _ => Err(self.error(BAD_FEATURE, "unsupported output format")),
        }
    }

    /// Prints the result. As in etcdctl, an unsupported format is refused only now, after the work
    /// is done.
    pub(super) fn show(&mut self, output: Output) -> Flow {
        let lines = match (self.format(), output) {
            ("simple", Output { simple, .. }) => simple,
            ("table", Output { table: Some((headings, rows)), .. }) => {
                table::draw(&headings, &rows, self.session.version)
            }
            // Go's JSON encoder escapes the characters that are special in HTML.
            ("json", Output { json: Some(json), .. }) => {
                vec![json.replace('&', "\\u0026").replace('<', "\\u003c").replace('>', "\\u003e")]
            }
            ("fields", Output { fields, has_fields: true, .. }) => {
                fields.into_iter().flat_map(|block| block.0).collect()
            }
            (format, _) => {
                let complaint = format!("{format} not supported as output format");
                return Err(self.error(BAD_FEATURE, &complaint));
            }
        };
        for line in lines {
            self.session.print(line);
        }
        Ok(())
    }

    /// A reply in `-w fields`, as far as its header.
    pub(super) fn header_fields(&self, status: &Status) -> Fields {
        let has_revision = status.revision > 0 || !self.has(Change::ClientTidied);
        Fields::default()
            .plain("ClusterID", self.id_field(status.cluster))
            .plain("MemberID", self.id_field(status.member))
            .plain_if(has_revision, "Revision", status.revision)
            .plain("RaftTerm", status.term)
    }

    /// An ID in `-w fields`, where `--hex` counts from 3.6.
    pub(super) fn id_field(&self, id: Id) -> String {
        if self.arguments.is_on("hex") && self.has(Change::ClientTidied) {
            id.to_string()
        } else {
            id.0.to_string()
        }
    }

    /// A key or a value in the simple format.
    pub(super) fn bytes(&self, text: &str) -> String {
        if self.arguments.is_on("hex") {
            text.bytes().map(|byte| format!("\\x{byte:02x}")).collect()
        } else {
            text.to_owned()
        }
    }
}
