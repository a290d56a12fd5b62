//! Each route's scope and query options. They are read from the OpenAPI file, so that what is
//! enforced is always what is documented.

use foldhash::HashMap;
use http::Method;
use linkmill_engine::Caller;
use linkmill_model::team::Access;
use linkmill_model::{Code, Problem, quote};
use serde_json::Value;

/// By the route's path.
pub struct RouteRules(HashMap<String, Vec<RouteRule>>);

pub struct RouteRule {
    method: Method,
    /// `None` is a route for the operator alone.
    access: Option<Access>,
    /// The names that its query may have.
    options: Vec<String>,
}

impl RouteRules {
    pub fn read_from(description: &Value) -> Self {
        let mut rules = HashMap::default();
        for (path, operations) in description["paths"].as_object().into_iter().flatten() {
            let operations = operations.as_object().into_iter().flatten();
            let of_path =
                operations.filter_map(|(method, operation)| RouteRule::read_from(method, operation));
            rules.insert(path.clone(), of_path.collect());
        }
        Self(rules)
    }

    pub fn of(&self, path: &str, method: &Method) -> Option<&RouteRule> {
        self.0.get(path)?.iter().find(|rule| rule.method == method)
    }
}

impl RouteRule {
    /// `None` for a route that needs no key.
    fn read_from(method: &str, operation: &Value) -> Option<Self> {
        let scope = operation["security"][0]["key"][0].as_str()?;
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let in_query = parameters.filter(|parameter| parameter["in"] == "query");
        Some(Self {
            method: method.to_ascii_uppercase().parse().ok()?,
            access: scope.parse().ok(),
            options: in_query.filter_map(|parameter| parameter["name"].as_str()).map(Into::into).collect(),
        })
    }

    pub fn check_access(&self, caller: &Caller) -> Result<(), Problem> {
        match self.access {
            None => caller.require_operator(),
            Some(needed) if caller.access() < needed => {
                let what = if caller.email().is_some() { "the role" } else { "a key with the scope" };
                Err(Code::Forbidden.because(format!("this needs {what} {}", needed.name())))
            }
            _ => Ok(()),
        }
    }

    pub fn check_options(&self, query: &str) -> Result<(), Problem> {
        let mut names = url::form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name);
        let Some(unknown) = names.find(|name| !self.options.iter().any(|known| known == name)) else {
            return Ok(());
        };
        let known = if self.options.is_empty() { "none".to_owned() } else { self.options.join(", ") };
        let message = format!("unknown option {}; this route takes {known}", quote(&unknown));
        Err(Code::UnknownField.because(message).with_field(&unknown))
    }
}
