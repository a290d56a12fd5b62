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

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct ClickedFlags {
    /// Only those that a person has clicked
    #[arg(long)]
    clicked: bool,
    /// Only those that no person has clicked
    #[arg(long, conflicts_with = "clicked")]
    not_clicked: bool,
}

impl ClickedFlags {
    pub fn option(&self) -> Option<bool> {
        (self.clicked || self.not_clicked).then_some(self.clicked)
    }
}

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
        Some("array") if name == "to" => flag.value_name("[LABEL=]TEMPLATE").action(ArgAction::Append),
        Some("array") => flag.value_name(value_name(name)).action(ArgAction::Append),
        Some("integer") => flag.value_name("N").value_parser(clap::value_parser!(u32).map(|n| n.to_string())),
        // A message can begin with a minus sign.
        _ => flag.value_name(value_name(name)).allow_hyphen_values(name == "message"),
    }
}

/// The last word of the option's name, such as COLUMN for `urlColumn`.
fn value_name(option: &str) -> String {
    match flag_for(option).rsplit('-').next().unwrap_or("") {
        "at" | "before" | "from" | "to" => "TIME".into(),
        "like" => "JOB".into(),
        "message" => "TEMPLATE".into(),
        "rules" => "JSON".into(),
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
        let mut pairs = Vec::new();
        for option in Self::options() {
            let values = matches.get_many::<String>(&option.name).into_iter().flatten();
            pairs.extend(values.map(|value| (option.name.clone(), value)));
        }
        serde_html_form::from_str(&serde_html_form::to_string(pairs).unwrap_or_default())
            .map(Self)
            .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
