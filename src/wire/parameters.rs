//! Reading the parameters that many requests share.

use super::{Error, Result};
use crate::model::{Role, limits};

/// The items of a comma-separated parameter.
pub fn comma_list(list: Option<&str>) -> impl Iterator<Item = &str> {
    list.unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// An empty value is as good as none.
pub fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|value| !value.is_empty())
}

pub fn page_size(asked: Option<u32>, default: usize) -> usize {
    asked.map_or(default, |asked| asked as usize).min(limits::PAGE)
}

pub fn roles(list: Option<&str>) -> Result<Vec<Role>> {
    comma_list(list)
        .map(|name| name.parse().map_err(|error| Error::Invalid(format!("`{name}`: {error}"))))
        .collect()
}

/// The notes that there are on an answer, as one.
pub fn joined_notes(one: Option<String>, other: Option<String>) -> Option<String> {
    one.into_iter().chain(other).reduce(|one, other| format!("{one}; {other}"))
}
