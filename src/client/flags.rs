//! Flags that are made from the API's own description, so that each option is declared only once.

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use linkmill_model::fields::separate_words;
use serde::de::DeserializeOwned;
use serde_json::json;
use strum::VariantNames;
use utoipa::IntoParams;
use utoipa::openapi::path::Parameter;

/// A flag for each option of a route's query: `urlColumn` becomes `--url-column`.
#[derive(Default)]
pub struct QueryFlags<T>(pub T);

/// Parses the name of one of an enum's variants.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

/// The flag's name for an option or a field, without its dashes.
pub fn flag_for(option: &str) -> String {
    if option == "q" { "search".into() } else { separate_words(option, '-') }
}

/// A flag with a description from the API, in the style of clap's own.
pub fn described(option: &str, about: &str) -> Arg {
    Arg::new(option.to_owned()).long(flag_for(option)).help(about.trim_end_matches('.').to_owned())
}

impl<T: IntoParams> QueryFlags<T> {
    pub fn has(option: &str) -> bool {
        Self::options().any(|known| known.name == option)
    }

    fn options() -> impl Iterator<Item = Parameter> {
        // A job's mode is the command itself: shorten, update or import.
        T::into_params(|| None).into_iter().filter(|option| option.name != "mode")
    }
}

fn flag(option: Parameter) -> Arg {
    let (name, schema) = (option.name.as_str(), json!(option.schema));
    let flag = described(name, option.description.as_deref().unwrap_or(""));
    if let Some(choices) = schema["enum"].as_array() {
        let choices: Vec<_> = choices.iter().filter_map(|choice| Some(choice.as_str()?.to_owned())).collect();
        return flag.value_name(value_name(name)).value_parser(PossibleValuesParser::new(choices));
    }
    match schema["type"].as_str() {
        Some("boolean") => flag.action(ArgAction::Set).num_args(0).default_missing_value("true"),
        Some("integer") => flag.value_name("N").value_parser(clap::value_parser!(u32).map(|n| n.to_string())),
        _ => flag.value_name(value_name(name)),
    }
}

/// The last word of the option's name, such as COLUMN for `urlColumn`.
fn value_name(option: &str) -> String {
    match flag_for(option).rsplit('-').next().unwrap_or("") {
        "at" | "from" | "to" => "TIME".into(),
        "search" => "TEXT".into(),
        _ if option.starts_with("utm") => "TEXT".into(),
        last_word => last_word.to_uppercase(),
    }
}

impl<T: IntoParams + DeserializeOwned> Args for QueryFlags<T> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::options().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: IntoParams + DeserializeOwned> FromArgMatches for QueryFlags<T> {
    /// The flags are read as the server reads a query.
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: Parameter| Some((matches.get_one::<String>(&option.name)?, option.name));
        let pairs: Vec<_> = Self::options().filter_map(given).map(|(value, name)| (name, value)).collect();
        let query = serde_urlencoded::to_string(pairs).unwrap_or_default();
        serde_urlencoded::from_str(&query)
            .map(Self)
            .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
