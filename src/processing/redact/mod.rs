use std::borrow::Cow;
pub fn redact_secrets(text: &str) -> Cow<'_, str> {
    text.into()
}
pub fn redact_json(text: &str) -> Cow<'_, str> {
    text.into()
}
pub fn redact_event(_event: &mut crate::model::Event) {}
