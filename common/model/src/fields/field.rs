use super::value::{FieldKind, FieldValue};
use crate::api::LinkView;
use crate::dates::DateStyle;
use crate::rows::Field;
use crate::{Draft, Problem};

/// Fields with the values that a user gave for them, not checked yet.
pub type FieldValues<'a> = Vec<(&'static LinkField, FieldValue<'a>)>;

type Getter = for<'a> fn(&'a Draft) -> FieldValue<'a>;
/// Checks the value and sets it. [`FieldValue::Null`] puts the field back to its default.
type Setter = fn(&mut Draft, FieldValue, &DateStyle) -> Result<(), Problem>;

#[derive(Debug)]
pub struct LinkField {
    pub id: Field,
    /// Its name in JSON.
    pub name: &'static str,
    pub kind: FieldKind,
    /// Its description in the OpenAPI file and in the command line's help.
    pub about: &'static str,
    pub(super) usage: Usage,
}

#[derive(Debug)]
pub(super) enum Usage {
    /// Given when the link is made, and not kept.
    OnlyAtCreation(Getter, Setter),
    /// Given when the link is made, and never changed.
    Fixed(Getter, Setter),
    Editable(Getter, Setter),
    /// Worked out by the server.
    Reported(for<'a> fn(&'a LinkView) -> FieldValue<'a>),
}

impl PartialEq for LinkField {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for LinkField {}

impl LinkField {
    /// Whether a new link can be given it.
    pub fn is_settable(&self) -> bool {
        self.accessors().is_some()
    }

    pub fn is_editable(&self) -> bool {
        matches!(self.usage, Usage::Editable(..))
    }

    /// Whether the API and exports show it.
    pub fn is_shown(&self) -> bool {
        !matches!(self.usage, Usage::OnlyAtCreation(..))
    }

    /// Whether an edit may set it to `null`.
    pub fn is_clearable(&self) -> bool {
        self.id != Field::LongUrl && self.kind != FieldKind::Flag
    }

    /// Its name in lower case, with this between the words: `expires_at`, or `expires-at`.
    pub fn name_joined_by(&self, separator: char) -> String {
        separate_words(self.name, separator)
    }

    pub fn in_draft<'a>(&self, draft: &'a Draft) -> FieldValue<'a> {
        self.accessors().map_or(FieldValue::Null, |(get, _)| get(draft))
    }

    pub fn in_view<'a>(&self, view: &'a LinkView) -> FieldValue<'a> {
        match self.usage {
            Usage::Reported(get) => get(view),
            _ => self.in_draft(&view.fields),
        }
    }

    pub(crate) fn set(&self, draft: &mut Draft, value: FieldValue, dates: &DateStyle) -> Result<(), Problem> {
        let Some((_, set)) = self.accessors() else { return Ok(()) };
        set(draft, value, dates).map_err(|problem| problem.with_field(self.name))
    }

    fn accessors(&self) -> Option<(Getter, Setter)> {
        match self.usage {
            Usage::OnlyAtCreation(get, set) | Usage::Fixed(get, set) | Usage::Editable(get, set) => {
                Some((get, set))
            }
            Usage::Reported(_) => None,
        }
    }
}

/// A camelCase name in lower case, with `separator` between its words.
pub fn separate_words(name: &str, separator: char) -> String {
    let mut separated = String::new();
    for letter in name.chars() {
        separated.extend(letter.is_ascii_uppercase().then_some(separator));
        separated.push(letter.to_ascii_lowercase());
    }
    separated
}
