//! Finds the JSON objects in a line of any program's output, without copying their texts.

use crate::limits;
use crate::report::text::head;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;

/// A JSON value that borrows from its line.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Json<'a> {
    Null,
    Bool(bool),
    /// Also a number such as `3.0`, which some languages cannot tell from `3`.
    Whole(i128),
    Fraction(f64),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Object<'a>),
}

#[derive(Debug)]
pub(super) struct Object<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Object<'a> {
    /// A field that is `null` counts as absent.
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        let (_, value) = self.0.iter().find(|(own, _)| own == key)?;
        Some(value).filter(|value| !matches!(value, Json::Null))
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(own, _)| own == key)
    }

    pub fn object(&self, key: &str) -> Option<&Object<'a>> {
        if let Some(Json::Object(object)) = self.get(key) { Some(object) } else { None }
    }
}

impl<'a> Json<'a> {
    /// A text as it is, and any other value as JSON, so that equal values give equal texts.
    pub fn to_text(&self) -> Cow<'a, str> {
        match self {
            Json::Text(text) => text.clone(),
            _ => self.to_string().into(),
        }
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Writes the keys in sorted order, since the order in which a program prints them means nothing.
impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields: Vec<_> = self.0.iter().map(|(key, value)| (key, value)).collect();
        fields.sort_by_key(|(key, _)| *key);
        serializer.collect_map(fields)
    }
}

/// A part of a line that begins like an object.
pub(super) struct Found<'a> {
    /// The object's text. If it is malformed, the text ends before the next `{` after the error.
    pub text: &'a str,
    pub object: Result<Object<'a>, Flaw>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flaw {
    CutOff,
    TooLong,
    /// It stops being JSON at this offset.
    At(usize),
}

/// Each object in the line, whatever stands before, between and after them.
pub(super) fn objects(mut rest: &str) -> impl Iterator<Item = Found<'_>> {
    std::iter::from_fn(move || {
        let has_key = |brace: &usize| {
            matches!(rest[brace + 1..].trim_start().bytes().next(), None | Some(b'"' | b'\''))
        };
        rest = &rest[rest.match_indices('{').map(|(brace, _)| brace).find(has_key)?..];
        let allowed = head(rest, limits::EVENT_BYTES);
        let mut stream = serde_json::Deserializer::from_str(allowed).into_iter::<Json>();
        let (object, length) = match stream.next()? {
            Ok(Json::Object(object)) => (Ok(object), stream.byte_offset()),
            Ok(_) => unreachable!("only an object begins with a brace"),
            Err(error) if error.is_eof() => {
                let flaw = if allowed.len() < rest.len() { Flaw::TooLong } else { Flaw::CutOff };
                (Err(flaw), allowed.len())
            }
            Err(error) => {
                let at = rest.floor_char_boundary(error.column().saturating_sub(1)).max(1);
                (Err(Flaw::At(at)), rest[at..].find('{').map_or(rest.len(), |brace| at + brace))
            }
        };
        let text;
        (text, rest) = rest.split_at(length);
        Some(Found { text, object })
    })
}

impl<'a> Deserialize<'a> for Json<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Json<'a>, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'a> Visitor<'a> for AnyValue {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'a>, E> {
        Ok(Json::Whole(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'a>, E> {
        Ok(Json::Whole(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'a>, E> {
        let whole = value as i64;
        Ok(if whole as f64 == value { Json::Whole(whole.into()) } else { Json::Fraction(value) })
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Json<'a>, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Json::List)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Json<'a>, A::Error> {
        let mut fields = Vec::with_capacity(8);
        while let Some((key, value)) = map.next_entry::<Json, Json>()? {
            fields.push((key.to_text(), value));
        }
        Ok(Json::Object(Object(fields)))
    }
}
