//! A flag for each of a link's fields.

use clap::builder::{BoolValueParser, StringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use linkmill_model::fields::{FieldKind, LINK_FIELDS, LinkField};
use linkmill_model::rows::Field;
use serde_json::{Map, Value};

use super::flags::described;

const RULES_HELP: &str = r#"As in the API, such as '[{"device":"ios","longUrl":"https://example.com/app"}]'"#;

/// The fields that were given, as the members of a request's body.
pub struct LinkFlags<const IS_NEW: bool>(pub Map<String, Value>);

pub type NewLinkFlags = LinkFlags<true>;
pub type EditFlags = LinkFlags<false>;

impl<const IS_NEW: bool> LinkFlags<IS_NEW> {
    fn fields() -> impl Iterator<Item = &'static LinkField> {
        LINK_FIELDS.iter().filter(|field| if IS_NEW { field.is_settable() } else { field.is_editable() })
    }

    fn flag(field: &LinkField) -> Arg {
        let flag = described(field.name, field.about).value_parser(StringValueParser::new().map(Value::from));
        match field.kind {
            _ if IS_NEW && field.id == Field::LongUrl => flag.long(None).required(true).value_name("URL"),
            FieldKind::Text => flag.value_name("TEXT"),
            FieldKind::Url => flag.value_name("URL"),
            FieldKind::Time => flag.value_name("TIME"),
            FieldKind::Number => flag.value_name("N").value_parser(clap::value_parser!(u64).map(Value::from)),
            FieldKind::Tags => flag.value_name("A,B").value_delimiter(',').action(ArgAction::Append),
            FieldKind::Rules => {
                flag.value_name("JSON").help(RULES_HELP).value_parser(|text: &str| text.parse::<Value>())
            }
            FieldKind::Flag => flag
                .value_name("BOOL")
                .value_parser(BoolValueParser::new().map(Value::from))
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true"),
        }
    }
}

impl<const IS_NEW: bool> Args for LinkFlags<IS_NEW> {
    fn augment_args(command: Command) -> Command {
        let password = described("password", "Visitors must enter it").value_name("TEXT");
        command.args(Self::fields().map(Self::flag)).arg(password)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const IS_NEW: bool> FromArgMatches for LinkFlags<IS_NEW> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut members = Map::new();
        for field in Self::fields() {
            let Some(values) = matches.get_many::<Value>(field.name) else { continue };
            let mut values = values.cloned();
            let value = if field.kind == FieldKind::Tags { values.collect() } else { values.next().into() };
            members.insert(field.name.into(), value);
        }
        if let Some(password) = matches.get_one::<String>("password") {
            members.insert("password".into(), password.as_str().into());
        }
        Ok(Self(members))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
