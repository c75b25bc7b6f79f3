//! A tool's input. A field is decoded only when it is asked for, so a large text costs no copy.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::vocabulary::Field;
use crate::model::RawJson;

type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub struct Input<'a> {
    fields: Fields<'a>,
    own_names: &'static [(&'static str, Field)],
}

impl<'a> Input<'a> {
    /// A lone string is taken as the field `input`.
    pub fn new(json: &'a RawJson, own_names: &'static [(&'static str, Field)]) -> Option<Self> {
        let fields = match json.text().starts_with('"') {
            true => Fields::from([("input".to_owned(), json.read()?)]),
            false => json.read()?,
        };
        Some(Self { fields, own_names })
    }

    /// Under the first of the field's names whose value is a `T`.
    pub fn get<T: Deserialize<'a>>(&self, field: Field) -> Option<T> {
        let own = self.own_names.iter().filter(|(_, named)| *named == field).map(|(name, _)| name);
        (field.common_names().iter().chain(own))
            .find_map(|name| serde_json::from_str(self.fields.get(*name)?.get()).ok())
    }

    pub fn text(&self, field: Field) -> Option<String> {
        self.get(field)
    }

    pub fn list(&self, field: Field) -> Option<Vec<Self>> {
        let objects: Vec<Fields> = self.get(field)?;
        Some(objects.into_iter().map(|fields| Self { fields, ..*self }).collect())
    }

    /// What `read` finds in each of the input's parts, or in itself if it has none.
    pub fn in_each_part<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Vec<T> {
        match self.list(Field::Parts).filter(|parts| !parts.is_empty()) {
            Some(parts) => parts.iter().filter_map(read).collect(),
            None => Vec::from_iter(read(self)),
        }
    }

    /// A text, or a command's words as one.
    pub fn line(&self, field: Field) -> Option<String> {
        self.text(field).or_else(|| Some(command_line(&self.get::<Vec<String>>(field)?)))
    }
}

/// `["bash", "-lc", script]` is just its script.
pub fn command_line(words: &[String]) -> String {
    match words {
        [_, flag, script] if matches!(flag.as_str(), "-c" | "-lc" | "-Command") => script.clone(),
        _ => words.join(" "),
    }
}
