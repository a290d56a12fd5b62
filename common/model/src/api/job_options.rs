use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};

use crate::dates::DateOrder;
use crate::job::{FileReport, Mode};
use crate::{Code, Problem, limits};

/// A job's options: the API's query and the command line's flags.
// An `Idempotency-Key` is matched against them in this order, so the older ones must keep theirs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, ToSchema)]
#[serde(rename_all = "camelCase", default)]
#[into_params(parameter_in = Query)]
pub struct JobOptions {
    /// `create` unless given. `update` changes existing links; `import` reads another shortener's export.
    #[param(inline)]
    pub mode: Option<Mode>,
    /// Take the options of the job with this id, except those that are given here.
    pub like: Option<String>,
    /// The destination of every row. `{first_name}` stands for the row's cell of that column. For several links in a row, repeat it with labels: `hero=https://…`.
    pub to: Vec<String>,
    /// A text for each row, with its cells and `{short_url}`, or `{hero_short_url}` for the label `hero`.
    pub message: Option<String>,
    /// Fail a row whose message takes more SMS segments than this.
    pub max_segments: Option<u32>,
    /// A name for the job in lists, such as the file's.
    pub name: Option<String>,
    /// The campaign of rows that name none.
    pub campaign: Option<String>,
    /// The short domain of rows that name none.
    pub domain: Option<String>,
    /// The expiry of rows that give none. A date means the end of that day.
    pub expires_at: Option<String>,
    /// Gets a signed webhook when the job ends.
    pub callback_url: Option<String>,
    /// The column of destinations, by its name or its number from 1. Repeat it for several links in a row.
    pub url_column: Vec<String>,
    /// The column of your own ids, such as recipients', by its name or its number from 1.
    pub ref_column: Option<String>,
    /// The column of custom keys, by its name or its number from 1.
    pub key_column: Option<String>,
    /// The column of expiry dates, by its name or its number from 1.
    pub expires_column: Option<String>,
    /// The column of campaigns, by its name or its number from 1.
    pub campaign_column: Option<String>,
    /// A column whose cell becomes the tag `column:cell`. It may be repeated.
    pub tag_column: Vec<String>,
    /// A column that is only your data, whatever its name. It may be repeated.
    pub ignore_column: Vec<String>,
    /// Make links also for rows that have a short URL already.
    pub new_links: Option<bool>,
    /// Let an update put back values that were edited after we wrote its file.
    pub undo_edits: Option<bool>,
    /// Let rows with the same URL share one link, although who clicked cannot be told then.
    pub share_links: Option<bool>,
    /// The file's charset, such as windows-1252, if it is not UTF-8 and has no byte-order mark.
    pub charset: Option<String>,
    /// The sheet to read, if several in the workbook could be meant.
    pub sheet: Option<String>,
    /// The time zone of dates that name none, such as Europe/Berlin; UTC unless given.
    pub time_zone: Option<String>,
    /// Whether the day or the month comes first in 03/04/2031.
    #[param(inline)]
    pub date_order: Option<DateOrder>,
    /// Tags for every link, with commas between them.
    pub tags: Option<String>,
    /// Put before generated keys, such as `ACMEIN/`.
    pub key_prefix: Option<String>,
    /// The `fallbackUrl` of rows that give none.
    pub fallback_url: Option<String>,
    /// The `maxClicks` of rows that give none.
    pub max_clicks: Option<u64>,
    /// The `notBefore` of rows that give none. A date means the start of that day.
    pub not_before: Option<String>,
    /// Have visitors press a button to go on, unless a row says otherwise.
    pub confirm: Option<bool>,
    /// The `rules` of rows that give none, as a JSON array.
    pub rules: Option<String>,
    /// The `utm_source` of rows that give none.
    pub utm_source: Option<String>,
    /// The `utm_medium` of rows that give none.
    pub utm_medium: Option<String>,
    /// The `utm_campaign` of rows that give none.
    pub utm_campaign: Option<String>,
    /// The `utm_term` of rows that give none.
    pub utm_term: Option<String>,
    /// The `utm_content` of rows that give none.
    pub utm_content: Option<String>,
}

impl JobOptions {
    /// `None` for a job that has no file, or that version 0.1.0 took.
    pub fn of_report(report: &FileReport) -> Option<Self> {
        serde_json::from_str(report.options.as_ref()?).ok()
    }

    /// The options that are set, as a job keeps them.
    pub fn to_json(&self) -> Result<String, Problem> {
        let json = Value::from(self.given()).to_string();
        if json.len() > limits::OPTIONS_BYTES {
            let message = format!("a job's options have {} bytes at most", limits::OPTIONS_BYTES);
            return Err(Code::InvalidField.because(message));
        }
        Ok(json)
    }

    pub(super) fn serialize_given<S: Serializer>(options: &Option<Self>, json: S) -> Result<S::Ok, S::Error> {
        options.as_ref().map(Self::given).serialize(json)
    }

    /// These options over an earlier job's. One that is given empty, or as 0, takes that job's away.
    pub fn over(mut self, earlier: Self) -> Self {
        // These tell of one file, or allow something once.
        let mut earlier = Self { name: None, charset: None, new_links: None, undo_edits: None, ..earlier };
        if self.mode == Some(Mode::Update) && earlier.mode != self.mode {
            earlier = earlier.for_an_update();
        }
        self.to = self.links_over(&mut earlier);
        let mut members = earlier.given();
        members.extend(Self { like: None, ..self }.given());
        let mut options: Self = serde_json::from_value(members.into()).unwrap_or_default();
        let has_message = options.message.as_ref().is_some_and(|text| !text.trim().is_empty());
        options.max_segments = options.max_segments.filter(|most| *most > 0 && has_message);
        options.max_clicks = options.max_clicks.filter(|most| *most > 0);
        options
    }

    /// A value of `to` as its label, if it has one, and its template.
    pub fn split_label(to: &str) -> (Option<&str>, &str) {
        let labelled = to.split_once('=').filter(|(label, _)| !label.contains([':', '/', '.', '?', '{']));
        labelled.map_or((None, to), |(label, template)| (Some(label), template))
    }

    /// Gives the new `to`, and takes from `earlier` the links that it replaces. A labelled link replaces only
    /// its own label's, so that an e-mail does not lose its others. Any other replaces them all.
    fn links_over(&self, earlier: &mut Self) -> Vec<String> {
        let label = |to: &String| Self::split_label(to).0.map(str::to_owned);
        let had_labels = earlier.to.iter().any(|to| label(to).is_some()) || earlier.url_column.len() > 1;
        let is_any_given = !self.to.is_empty() || !self.url_column.is_empty();
        if is_any_given && (!had_labels || self.to.iter().any(|to| label(to).is_none())) {
            (earlier.to, earlier.url_column) = (Vec::new(), Vec::new());
        }
        let mut links = std::mem::take(&mut earlier.to);
        let inherited = links.len();
        for given in &self.to {
            match links[..inherited].iter_mut().find(|link| label(link) == label(given)) {
                Some(link) => link.clone_from(given),
                None => links.push(given.clone()),
            }
        }
        links.retain(|to| !Self::split_label(to).1.trim().is_empty());
        links
    }

    /// Only what says how to read the file. The rest made the links, and would now undo their edits.
    fn for_an_update(self) -> Self {
        Self {
            url_column: self.url_column,
            ref_column: self.ref_column,
            expires_column: self.expires_column,
            ignore_column: self.ignore_column,
            tag_column: self.tag_column,
            tags: self.tags,
            message: self.message,
            sheet: self.sheet,
            time_zone: self.time_zone,
            date_order: self.date_order,
            ..Self::default()
        }
    }

    fn given(&self) -> Map<String, Value> {
        let Value::Object(mut members) = json!(self) else { return Map::new() };
        members.retain(|_, value| !value.is_null() && *value != json!([]));
        members
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn over(given: Value, earlier: &Value) -> Value {
        let options = |json: Value| serde_json::from_value::<JobOptions>(json).unwrap();
        options(given).over(options(earlier.clone())).given().into()
    }

    #[test]
    fn like_takes_the_options_that_are_not_given_but_none_that_held_for_one_file() {
        let earlier = json!({
            "campaign": "w01", "to": ["https://example.com/{id}"], "refColumn": "id", "expiresAt": "2040-01-01",
            "charset": "windows-1252", "name": "a.csv", "newLinks": true,
        });
        assert_eq!(
            over(json!({"like": "job", "campaign": "w02", "expiresAt": ""}), &earlier),
            json!({"campaign": "w02", "to": ["https://example.com/{id}"], "refColumn": "id", "expiresAt": ""})
        );
        assert_eq!(over(json!({"urlColumn": ["url"]}), &earlier).get("to"), None);
        assert_eq!(over(json!({"mode": "update"}), &earlier), json!({"mode": "update", "refColumn": "id"}));
    }

    #[test]
    fn a_labelled_link_replaces_only_its_own_and_a_number_can_be_taken_away() {
        let earlier = json!({"to": ["hero=a.b", "stop=c.d"], "urlColumn": ["own"], "message": "Hi", "maxSegments": 1, "maxClicks": 5});
        let links = |given| ["to", "urlColumn"].map(|name| over(json!({"to": given}), &earlier)[name].take());
        assert_eq!(links(["hero=e.f"]), [json!(["hero=e.f", "stop=c.d"]), json!(["own"])]);
        assert_eq!(links(["hero="]), [json!(["stop=c.d"]), json!(["own"])]);
        assert_eq!(links(["e.f?a=1"]), [json!(["e.f?a=1"]), Value::Null]);
        let without = over(json!({"message": "", "maxClicks": 0}), &earlier);
        assert_eq!([without.get("maxSegments"), without.get("maxClicks")], [None, None]);
    }
}
